from benchmarks import new_code


def test_edits_are_applied_by_the_lines_of_the_old_file(tmp_path):
    (tmp_path / "a.py").write_bytes(b"one\r\ntwo\r\nthree\r\n")
    edits = {"a.py": [[0, 1, "1\r\n1b\r\n"], [2, 0, "2b\r\n"]], "new/b.py": [[0, 0, "b\n"]]}
    new_code.apply({"edits": edits}, tmp_path)
    assert (tmp_path / "a.py").read_bytes() == b"1\r\n1b\r\ntwo\r\n2b\r\nthree\r\n"
    assert (tmp_path / "new/b.py").read_text() == "b\n"


def test_a_fault_counts_once_and_a_block_is_false_only_if_no_blocker_is_real():
    def review(*findings):
        return {"calls": 2, "findings": [{"role": "qa", **each} for each in findings]}

    cases = [{"id": "x", "faults": [1, 2, 3]}, {"id": "y", "faults": []}, {"id": "z", "faults": []}]
    named = [{"faults": [1], "blocks": True}, {"faults": [1, 2], "blocks": False}]
    real, unreal = ({"blocks": True, "is_real": is_real} for is_real in (True, False))
    reviews = {
        ("x", "a"): review(*named),
        ("y", "a"): review(real, unreal),
        ("z", "a"): review(unreal),
    }
    row = new_code.score(cases, reviews, ["a"])
    assert (row["faults"], row["named"], row["blocking"]) == (3, 2, 1)
    assert (row["sound"], row["blocked"], row["false"]) == (2, 2, 1)
