"""OBJ files as modelling programs write them, and broken ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.errors import InputError
from explorer.experiment.meshes import mesh_part, read_obj
from tests.properties import as_saved, damaged, seeded

SQUARE = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n"
TRIANGLES = np.float32([[[0, 0, 0], [1, 0, 0], [1, 1, 0]], [[0, 0, 0], [1, 1, 0], [0, 1, 0]]])


@pytest.mark.parametrize(
    "data",
    [
        SQUARE.replace("\n", "\r\n").encode("utf-8-sig"),
        SQUARE.replace(" ", "\t  ").rstrip().encode(),
        ("# Blender, café\nmtllib a.mtl\no Plane\ns off\n" + SQUARE).encode(),
        SQUARE.replace("f 1 2 3 4", "f -4 -3 \\\n -2 -1 # a quad").encode(),
        SQUARE.replace("f 1 2 3 4", "vt 0 0\nvn 0 0 1\nf 1/1/1 2//1 3/1 4").encode(),
        SQUARE.replace(" 0\n", " -0.0e+00 0.5 0.5 0.5\n").encode(),
        SQUARE.upper().encode(),
        SQUARE.replace("f 1 2 3 4", "f 1/0/0 2/0/0 3/0/0 4/0/0").encode(),
        b"".join(line.encode("utf-8-sig") for line in SQUARE.splitlines(keepends=True)),  # files, joined
    ],
)
def test_an_obj_file_as_programs_save_it(tmp_path, data):
    (tmp_path / "a.obj").write_bytes(data)
    assert np.array_equal(read_obj(tmp_path / "a.obj").positions, TRIANGLES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no faces"),
        (SQUARE.replace("v 1 0 0", "v 1,0 0,0 0,0"), "line 2: a vertex is 3 numbers with a decimal point"),
        (SQUARE.replace("v 1 0 0", "v nan 0 0"), "line 2"),
        (SQUARE.replace("v 1 0 0", "v 1 0 1.#INF00"), "line 2"),
        (SQUARE.replace("v 1 0 0", "v1 0 0"), "line 2: a space must follow 'v'"),
        ("v 0 \\\n0 0\n\nvn 0 0", "line 4: a normal is 3 numbers"),
        (SQUARE.replace("3 4", "3 5"), "line 5: there is no vertex '5'"),
        (SQUARE.replace("f 1", "f 0"), "no vertex '0'"),
        (SQUARE.replace(" 3 4", ""), "at least three corners"),
    ],
)
def test_a_broken_obj_file_is_refused_at_its_line(tmp_path, text, message):
    (tmp_path / "a.obj").write_text(text)
    with pytest.raises(InputError, match=message):
        read_obj(tmp_path / "a.obj")


@pytest.mark.parametrize("word", ["nan", "-nan", "-nan(ind)", "1.#QNAN0", "-1.#IND00", "inf"])
def test_a_normal_or_a_texture_coordinate_that_is_no_number_counts_as_left_out(tmp_path, word):
    lists = f"vn {word} {word} {word}\nvn 0 0 1\nvt 0.5 {word}\nvt 0.5 1\n"
    (tmp_path / "a.obj").write_text(lists + SQUARE.replace("1 2 3 4", "1/1/1 2/2/2 3/2/2"))
    mesh = read_obj(tmp_path / "a.obj")
    assert mesh.normals.tolist() == [[[0, 0, 0], [0, 0, 1], [0, 0, 1]]]
    assert mesh.texture_coordinates.tolist() == [[[0, 0], [0.5, 1], [0.5, 1]]]


def test_another_kind_of_mesh_is_named(tmp_path):
    (tmp_path / "a.STL").write_bytes(bytes(84))
    with pytest.raises(InputError, match=r"a\.STL is not an OBJ file\. Export"):
        read_obj(tmp_path / "a.STL")


def one_face(points):
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in points)
    return f"{vertices}f {' '.join(str(number + 1) for number in range(len(points)))}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: "v x\n" + "f 1 2 3 4\n" * 262_145, "524,288 triangles"),
        (lambda: "v x\nf" + " 1" * 524_291, "524,288 triangles"),
        (lambda: "vn\n" * 1_572_865, "1,572,864 'vn' lines"),
        (lambda: one_face([(0, 0, 0), *((x, 1 + x % 2, 0) for x in range(4096))]), "4,096 corners"),
    ],
)
def test_a_mesh_past_a_limit_is_refused_before_its_other_faults_are_found(tmp_path, text, message):
    (tmp_path / "a.obj").write_text(text())
    with pytest.raises(InputError, match=f"^a.obj.* limit of {message}"):
        read_obj(tmp_path / "a.obj")


def areas(path, axis=2):
    a, b, c = read_obj(path).positions.transpose(1, 0, 2)
    return np.cross(b - a, c - a)[:, axis] / 2


@seeded(100)
@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(1, 4)), min_size=1, max_size=9),
    st.integers(0, 40),
    st.integers(0, 2),
    st.sampled_from([1, -1]),
)
def test_a_concave_face_is_covered_once_from_any_corner_in_any_plane(tmp_path, bars, start, axis, way):
    """Its outline goes round bars of width 1, which reach down and up from a line."""
    below = [(x + side, -down, 7) for x, (down, _) in enumerate(bars) for side in (0, 1)]
    above = [(x + side, up, 7) for x, (_, up) in enumerate(bars) for side in (0, 1)]
    outline = list(dict.fromkeys(below + above[::-1]))[::way]
    (tmp_path / "a.obj").write_text(one_face(np.roll(outline, (start, axis + 1), (0, 1))))
    found = way * areas(tmp_path / "a.obj", axis)
    assert found.min() >= 0 and found.sum() == np.sum(bars)


def test_a_face_that_goes_round_a_hole_leaves_it_open_among_other_faces(tmp_path):
    corners = [(0, 0), (3, 0), (3, 3), (0, 3), (1, 1), (1, 2), (2, 2), (2, 1)]
    vertices = "".join(f"v {x} {y} 0\n" for x, y in corners)
    (tmp_path / "a.obj").write_text(vertices + "f 1 2 3 4\nf 1 2 3 4 1 5 6 7 8 5\nf 1 2 3\n")
    found = areas(tmp_path / "a.obj")
    assert found.min() >= 0 and [found[:2].sum(), found[2:-1].sum(), found[-1]] == [9, 8, 4.5]


NUMBERS = st.floats(-1024, 1024, width=32)
OTHER_LINES = ["", "# v 1 2 3", "o Würfel.001", "mtllib C:\\My models\\a.mtl", "s off", "vp 0.5", "l 1 2"]


@seeded(60)
@given(st.data(), st.lists(st.tuples(*[NUMBERS] * 8), min_size=1, max_size=5))
def test_a_mesh_is_the_same_however_it_is_written(tmp_path, data, vertices):
    pick, count = lambda *choices: data.draw(st.sampled_from(choices)), len(vertices)
    faces = data.draw(st.lists(st.tuples(*[st.integers(0, count - 1)] * 3), min_size=1, max_size=4))
    spelling, first, gap = pick("{!r}", "{:.9e}", "{:+.9G}"), pick(1, -count), pick(" ", "\t", "  ", " \\\n")
    lines = []
    for vertex in vertices:
        words, colour = [spelling.format(number) for number in vertex], pick([], ["0.75"] * 3)
        lines += [["v", *words[:3], *colour], ["vn", *words[3:6]], ["vt", *words[6:]], [pick(*OTHER_LINES)]]
    lines += [["f", *("/".join([str(first + corner)] * 3) for corner in face)] for face in faces]
    text = pick("\n", " \n", " # note\n", "\n  ").join(gap.join(words) for words in lines)
    (path := tmp_path / "a.obj").write_bytes(data.draw(as_saved(text)))
    found = mesh_part(path, "vertices")[mesh_part(path, "indices")]
    assert np.array_equal(found, np.float32(vertices)[np.array(faces)])


WHOLE = b"v 0 0 0\nv 2 0 0\nv 1 1 0\nv 2 2 0\nv 0 2 1\nvt 0 1\nvn 0 0 1\nf 2/1/1 3//1 4/1 -1 1\nf 1 2 3\n"


@seeded(300)
@given(damaged(WHOLE, [b"nan", b"9e37", b"1e99", b"/", b"-", b"\\\n", b"\nf ", b"9" * 5000, "²".encode()]))
@pytest.mark.filterwarnings("error")
def test_a_damaged_file_is_refused_by_name_or_gives_finite_triangles(tmp_path, data):
    (tmp_path / "a.obj").write_bytes(data)
    try:
        positions = read_obj(tmp_path / "a.obj").positions
    except InputError as error:
        assert "a.obj" in str(error)
    else:
        assert positions.shape[1:] == (3, 3) and positions.size and np.isfinite(positions).all()
