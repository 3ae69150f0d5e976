import numpy as np
import pytest

from explorer.errors import InputError
from explorer.experiment import Buffer
from explorer.experiment.buffers import make_array


def make(name="x", **keys):
    return make_array(name, Buffer(**keys), {"n": 4}, None)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"type": "float", "count": "n"}, np.zeros(4, np.float32)),
        ({"type": "double", "count": 2, "fill": 1.5}, np.array([1.5, 1.5])),
        ({"type": "uint", "count": 3, "fill": "iota"}, np.arange(3, dtype=np.uint32)),
        ({"type": "float", "count": "n", "fill": "i / n"}, np.float32([0, 0.25, 0.5, 0.75])),
        ({"type": "int", "count": "n", "fill": "i / 2 - 1"}, np.int32([-1, -1, 0, 0])),
        ({"type": "uchar", "count": 3, "fill": "i * 200"}, np.uint8([0, 200, 144])),
        ({"type": "int", "shape": [2, 2], "fill": "row == col"}, np.eye(2, dtype=np.int32)),
        ({"type": "half", "shape": [2, 2], "fill": "10 * row"}, np.float16([[0, 0], [10, 10]])),
        ({"type": "int", "shape": [2, 3], "fill": "10 * row"}, np.int32([[0, 0, 0], [10, 10, 10]])),
        ({"type": "int2", "shape": [2, 2], "fill": "col"}, np.int32([[[0, 0], [1, 1]]] * 2)),
        ({"type": "float3", "count": 2, "fill": "iota"}, np.arange(8, dtype=np.float32).reshape(2, 4)),
        ({"type": "ulong", "values": [2**64 - 1, 1]}, np.array([2**64 - 1, 1], np.uint64)),
        ({"type": "float32", "values": [1, 2, 3, 4], "shape": [2, 2]}, np.float32([[1, 2], [3, 4]])),
    ],
)
def test_fills(keys, expected):
    np.testing.assert_array_equal(make(**keys), expected, strict=True)


def test_random_is_repeatable_and_differs_by_name_and_seed():
    keys = {"type": "float", "count": 100, "fill": "random"}
    assert np.array_equal(make(**keys), make(**keys))
    assert not np.array_equal(make(**keys), make("y", **keys))
    assert np.array_equal(make(**keys, seed=5), np.random.RandomState(5).uniform(0, 1, 100).astype("f4"))


def test_random_leaves_out_the_upper_end():
    assert set(make(type="char", count=1000, fill="random", range=[-2, "n"])) == set(range(-2, 4))
    assert make(type="half", count=100_000, fill="random").max() < 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"type": "flaot", "count": 1}, "Did you mean 'float'"),
        ({"type": "int", "count": 1, "fill": "randm"}, "Did you mean 'random'"),
        ({"type": "int", "count": 1, "fill": 0.5}, "not a whole number"),
        ({"type": "uchar", "values": [1, 256]}, r"256 \(element 1\) is outside uchar's range"),
        ({"type": "float", "values": [1e300]}, "too large for float"),
        ({"type": "uchar", "count": 1, "fill": "random", "range": [0, 300]}, "outside"),
        ({"type": "int", "count": 1, "fill": "random", "range": [3, 3]}, "must rise"),
        ({"type": "int", "count": 1, "seed": 3}, "go with"),
        ({"type": "int", "count": -1}, "less than 0"),
        ({"type": "int", "count": 1 << 40}, "limit"),
        ({"type": "int", "count": 3, "values": [1, 2]}, "2 numbers, where 3"),
        ({"type": "int", "values": [[1], [1, 2]]}, "differ in length"),
        ({"type": "int"}, "give a count"),
    ],
)
def test_bad_buffers_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        make(**keys)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"1.5,2\n3,4\n", [[1.5, 2], [3, 4]]),
        (b"\xef\xbb\xbfa;b\r\n1,5;2\r\n\r\n3;4\r\n;\r\n", [[1.5, 2], [3, 4]]),
        (b'"1,5","2"\n"3","4"\n', [[1.5, 2], [3, 4]]),
        ("1.5\t2\n3\t4".encode("utf-16"), [[1.5, 2], [3, 4]]),
        (b"1.5  2\n 3 4\n", [[1.5, 2], [3, 4]]),
        (b"value\n1,5\n2,25\n", [1.5, 2.25]),
        (b"1,5\n2\n", [1.5, 2]),
        (b'"1" , "2"\n"3" , "4"\n', [[1, 2], [3, 4]]),
        (b"Title\n\nx\n1\n# a comment\n2\n\n \n# end\n", [1, 2]),
        (b"x\r\r\n1\r\r\n2\r\r\n", [1, 2]),
        (b'1,2\n""\n\n3,4\n', [[1, 2], [3, 4]]),
        (b"1, 2, 3,\n", [1, 2, 3]),
        (b"sep=;\nRun 7; cold\n\na;b\nms;ms\n1,250;2\n3;4\n", [[1.25, 2], [3, 4]]),
        (b"Times; cold\n1.5,2\n3,4\n", [[1.5, 2], [3, 4]]),
        (b"# 2 rows, by savetxt\n# x y\n1e0 2e0\n3e0 nan\n", [[1, 2], [3, np.nan]]),
        ("x\t y\r\n−1,5\t2\r\n".encode("utf-16"), [-1.5, 2]),
    ],
)
def test_csv_as_people_save_it(tmp_path, content, expected):
    (tmp_path / "données 1.CSV").write_bytes(content)
    array = make(type="float", file=tmp_path / "données 1.CSV")
    np.testing.assert_array_equal(array, np.float32(expected), strict=True)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", b"1,2\n\n3,x\n", "line 3: 'x' is not a number"),
        ("x.csv", b"1,2,3\n4,5\n", "line 2: 2 numbers"),
        ("x.csv", b"a,b\n", "no numbers"),
        ("x.csv", b"#DIV/0!\n2\n", "line 1: '#DIV/0!' is not a number"),
        ("x.csv", b"x\nabout 1.5\n2\n", "line 2: 'about' is not a number"),
        ("x.csv", b"a,b\n1,2\n3\n", "line 3: 1 numbers"),
        ("x.csv", b"1O\n2\n", "line 1: '1O' is not a number"),
        ("x.csv", b'20\n"1,500"\n', "line 2: '1,500' may be 1500 or 1.500"),
        ("x.csv", b"x\n20\n1,500\n", "line 3: '1,500' may be"),
        ("x.csv", b"1\n\n3\n", "line 2: the cell is empty"),
        ("x.csv", b'1\n""\n3\n', "line 2: the cell is empty"),
        ("x.csv", b'1\r\n2\r\n""\r\n', "line 3: the cell is empty"),
        ("x.csv", b"\n2\n3\n", "line 1: the cell is empty"),
        ("x.csv", b"x\n \n2\n3\n", "line 2: the cell is empty"),
        ("x.csv", b"x\n1,5\n\n2,5\n", "line 3: the cell is empty"),
        ("x.csv", b"1;\n;\n3;\n", "line 2: the cell is empty"),
        ("x.npy", b"", "not a .npy file"),
        ("x.npy", b"\x93NUMPY\x01\x00\x10\x00{'descr': ((((((", "not a .npy file"),
        ("x.bin", b"1", r"not a \.npy"),
    ],
)
def test_bad_data_files_are_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        make(type="float", file=tmp_path / name)


def test_npy_in_either_byte_order_and_layout(tmp_path):
    matrix = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.save(tmp_path / "x.npy", np.asfortranarray(matrix.astype(">f4")))
    array = make(file=tmp_path / "x.npy")
    assert array.flags.c_contiguous
    np.testing.assert_array_equal(array, matrix, strict=True)


def test_npy_of_objects_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}]))
    with pytest.raises(InputError, match=r"not a \.npy file of numbers"):
        make(file=tmp_path / "x.npy")


def test_csv_keeps_every_bit_of_a_ulong(tmp_path):
    (tmp_path / "x.csv").write_text(f"1\n{2**64 - 1}\n")
    assert make(type="ulong", file=tmp_path / "x.csv").tolist() == [1, 2**64 - 1]


def test_fills_are_right_across_slabs():
    rows, columns = np.indices((301, 700))
    filled = make(type="int", shape=[301, 700], fill="row * 1000 - col + i % 7")
    np.testing.assert_array_equal(filled, rows * 1000 - columns + (rows * 700 + columns) % 7)
    drawn = make(type="double", count=200_000, fill="random", seed=5)
    np.testing.assert_array_equal(drawn, np.random.RandomState(5).uniform(0, 1, 200_000))
