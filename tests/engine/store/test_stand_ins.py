from weakref import ref

from engine.store.memory import InMemoryStore
from engine.worker.store.stand_ins import StandIns


def test_a_stand_in_reads_its_store_and_does_not_keep_it_alive():
    stand_ins, store = StandIns(None, None), InMemoryStore()
    store.put(("notes",), "a", {"n": 1})
    assert stand_ins(store).get(("notes",), "a").value == {"n": 1}
    alive = ref(store)
    del store
    assert alive() is None
