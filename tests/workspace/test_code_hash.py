from paddleline.workspace.code_hash import code_hash


def test_a_lineage_changes_with_what_the_code_does_and_not_with_its_words(tmp_path):
    def hash_of(source):
        (tmp_path / "loss.py").write_text(source)
        return code_hash([tmp_path])

    plain = hash_of("def f(x):\n    return x + 1\n")
    assert hash_of('"""A."""\n\ndef f(x):\n    """B."""\n    return (x+1)  # c\n') == plain
    assert hash_of("def f(x):\n    return x + 2\n") != plain
