from raycorpus import files


def test_s3_round_trip(s3):
    files.write(f"{s3}/a/b", b"0123")
    assert files.read(f"{s3}/a/b", 1, 3) == b"12"
