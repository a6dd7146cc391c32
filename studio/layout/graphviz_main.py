"""The helper process of `studio.layout.graphviz`: a line of JSON in, a line of Base64 out."""

import base64
import json
import sys

import pygraphviz

if __name__ == "__main__":
    for request in sys.stdin:
        source, program, output_format = json.loads(request)
        output = pygraphviz.AGraph(string=source).draw(prog=program, format=output_format)
        print(base64.b64encode(output).decode(), flush=True)
