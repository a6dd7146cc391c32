from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.journeys.forms import button_in, words_in
from tests.journeys.person import LEFT
from tests.projects import write_graph, write_manifest

GRAPH = """
    from langgraph.store.memory import InMemoryStore

    own = InMemoryStore()
    own.put(("rules",), "tone", {"text": "Be kind"})

    def note(state, *, store):
        store.put(("people", "ada"), "drink", {"text": "Likes tea"})

    def recall(state, *, store):
        return {"value": {item.key: item.value["text"] for item in store.search(("people",))}}

    def flood(state, *, store):
        from langgraph.store.base import PutOp
        store.batch([PutOp(("users", f"u{n}"), "k", {"text": f"note {n}"}, False) for n in range(10_000)])

    graph = chain(note=note, recall=recall).compile(store=own)
    big = chain(flood=flood).compile()

    async def embed(texts):
        return [[sum(map(text.count, ("tea", "thirst"))), sum(map(text.count, ("dog", "pet"))), 0.1] for text in texts]
    """


def project(folder, graph):
    write_graph(folder, GRAPH)
    index = {"embed": "./graph.py:embed", "dims": 3, "fields": ["text"]}
    return write_manifest(folder, graphs={"agent": f"./graph.py:{graph}"}, store={"index": index})


def rows(person, *columns):
    model = person.space.store.table.model()
    return [" | ".join(model.index(row, each).data() for each in columns) for row in range(model.rowCount())]


def sees(person, *keys):
    def check():
        assert rows(person, 0) == list(keys)

    person.qtbot.waitUntil(check, timeout=20_000)


def click_item(person, row):
    table = person.space.store.table
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(row, 0)).center())
    table.setFocus()


def test_memories_are_followed_changed_searched_and_kept(person, tmp_path):
    person.start(project(tmp_path, "graph"))
    person.open_bottom("Store")
    store, drink, pet, tone = person.space.store, "people › ada › drink", "people › ada › pet", "rules › tone"
    sees(person, tone)
    person.click_node("recall")
    person.press("F9")
    person.press("F5")
    person.wait_until(lambda: person.space.session.is_paused_here)
    sees(person, drink, tone)
    assert [each.split(" · ")[0] for each in rows(person, 2)] == ["note", "the project's store"]

    click_item(person, 0)
    person.press("Return")
    person.type_into(store.editor.form.control("text"), "Likes green tea")
    person.press("Return")
    person.click(button_in(store, "Add"))
    person.type_into(store.editor.namespace, "people.ada")
    person.type_into(store.editor.key, "drink")
    person.type_into(store.editor.form.control(), '{"text": "Has a dog"}')
    person.click(store.editor.save_button)
    assert "has an item “drink” already" in words_in(store)
    person.type_into(store.editor.key, "pet")
    person.press("Return")
    sees(person, pet, drink, tone)

    click_item(person, 1)
    person.press("Del")
    sees(person, pet, tone)
    person.press("Ctrl+Z")
    sees(person, pet, drink, tone)
    assert "recall" in person.nodes and not person.space.editing.documents.files.done
    person.press("F5")
    person.sees("Done")
    assert person.state["value"] == {"drink": "Likes green tea", "pet": "Has a dog"}

    person.type_into(store.field, "GREEN ada")
    sees(person, drink)
    QTest.keyClick(store.mode, Qt.Key.Key_Down)
    person.type_into(store.field, "thirsty")
    person.press("Return")
    sees(person, drink, pet, tone)
    assert rows(person, 3) == ["1.00", "0.01", ""]
    person.type_into(store.field, "")

    person.choose("Undo the last change to the store")
    person.choose("Undo the last change to the store")
    sees(person, drink, tone)
    click_item(person, 0)
    person.choose("Go to what wrote the store")
    assert person.space.session.step.number == 1
    person.canvas.setFocus()
    person.press("Left")
    sees(person, tone)
    assert "as a replay from step 0 would find" in store.caption.text()

    person.restart(tmp_path)
    person.press("Ctrl+T")
    person.open_bottom("Store")
    sees(person, drink, tone)
    assert rows(person, 1)[0] == '{text: "Likes tea"}'


def test_a_large_store_is_shown_a_page_at_a_time(person, tmp_path):
    person.start(project(tmp_path, "big"))
    person.open_bottom("Store")
    store = person.space.store
    person.wait_until(lambda: "find the store empty" in words_in(store))
    person.press("F5")
    person.wait_until(lambda: store.caption.text().startswith("10,000 items"))
    page = store.table.model().rowCount()
    store.table.scrollToBottom()
    person.wait_until(lambda: page < store.table.model().rowCount() < 1_000)

    person.type_into(store.field, "u7777")
    sees(person, "users › u7777 › k")
    store.tree.setFocus()
    person.press("Down")
    person.press("*")
    person.wait_until(lambda: store.tree.currentItem().childCount())
    person.press("Down")
    sees(person, "k")
