import pytest

from napari_retina.training.swelling_labels import read_labels


@pytest.fixture
def read(tmp_path):
    for name in ("a.png", "b.png", "cam/c.png", "cam/d.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(text, **options):
        (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
        return read_labels(tmp_path / "labels.csv", **options)

    return read


def test_a_table_as_people_type_it(read):
    cases = read(
        "Our discs\n\nFile;Label;Patient ID;Framing\na.png;Papilloedema;P1;Close-up\n"
        "b.png;NORMAL;p1;whole\ncam\\c.png;pseudo-papilledema;;\ncam/d.png;NA;;\n"
    )
    assert [(c.path.name, c.state, c.close_up) for c in cases] == [
        ("a.png", "swollen", True),
        ("b.png", "normal", False),
        ("c.png", "pseudo", None),
    ]
    assert cases[0].group == cases[1].group != cases[2].group


def test_unlabelled_rows_are_normal_on_request_and_grouped_by_folder(read):
    text = "image,disc_state,gradable,split\na.png,1,,test\nb.png,,0,\ncam/c.png,,,\ncam/d.png,,1,"
    first, *others = read(text, unlabelled_normal=True)
    assert (first.state, first.test) == ("swollen", True)
    assert [(c.name, c.state) for c in others] == [("cam/c.png", "normal"), ("cam/d.png", "normal")]
    assert others[0].group == others[1].group


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,label\na.png,maybe", "row 2 of labels.csv is 'maybe'"),
        ("file,label\na.png,-1", "'-1'"),
        ("file,label\na.png,+/-", "'\\+/-'"),
        ("file,label\na.png,swollen?", "'swollen\\?'"),
        ("file,label\nz.png,normal", "no file 'z.png'"),
        ("file,grade\na.png,2", "no 'label' column"),
        ("file,label\na.png,normal\na.png,swollen", "listed again in row 3"),
        ("file,label\na.png,", "no labelled photographs"),
    ],
)
def test_a_fault_is_named(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_a_folder_a_class_and_a_subfolder_a_person(tmp_path):
    for name in ("Normal/ann/1.jpg", "Papilledema/ann/2.jpg", "Normal/3.jpg", "Normal/4.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    cases = {case.path.stem: case for case in read_labels(tmp_path)}
    assert [cases[n].state for n in "1234"] == ["normal", "swollen", "normal", "normal"]
    assert cases["1"].group == cases["2"].group and len({c.group for c in cases.values()}) == 3


def test_an_accent_finds_its_file_however_it_is_composed(read, tmp_path):
    (tmp_path / "\u00e9.png").touch()
    assert read("file,label\ne\u0301.png,normal")[0].path.is_file()
