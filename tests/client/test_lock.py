"""A second run on JSON or Android strings whose source has changed."""

import json
import os

import pytest

from tests.client.files import lock_of, resources


def android(entries):
    return resources("\n".join(f'<string name="{k}">{v}</string>' for k, v in entries.items()))


class Project:
    """An input and its output, from run to run."""

    def __init__(self, workshop, name, spell):
        self.workshop, self.name, self.spell = workshop, name, spell
        self.output = workshop.output(name)
        self.lock = lock_of(self.output)

    def run(self, entries, *flags):
        source = self.workshop.write(self.name, self.spell(entries))
        return self.workshop.run("--input", source, "--output", self.output, *flags, check=False)

    def edit(self, old, new):
        assert old in self.output.read_text()
        self.output.write_text(self.output.read_text().replace(old, new))

    def has(self, entries):
        return self.output.read_text() == self.spell(entries)


@pytest.fixture
def bundle(loud):
    return Project(loud, "en.json", json.dumps)


@pytest.fixture(params=[("en.json", json.dumps), ("strings.xml", android)], ids=["json", "android"])
def project(request, loud):
    return Project(loud, *request.param)


def test_only_what_changed_is_translated_again(project, fake):
    project.run({"a": "one", "b": "two", "c": "three"})
    project.edit("THREE", "drei")
    for word in "four", "five":
        fake.requests.clear()
        assert project.run({"a": word, "b": "two", "c": "three"}).err == ""
        assert project.has({"a": word.upper(), "b": "TWO", "c": "drei"})
        assert fake.texts == [word]


@pytest.mark.parametrize("flags", [[], ["--strict"]])
def test_an_edit_stays_with_a_warning_until_it_is_edited_again(project, flags):
    project.run({"a": "one"})
    project.edit("ONE", "eins")
    for _ in range(2):
        result = project.run({"a": "two"}, *flags)
        assert ("(a): warning: source_changed" in result.err, result.status) == (True, len(flags))
        assert project.has({"a": "eins"})
    project.edit("eins", "zwei")
    assert project.run({"a": "two"}, *flags).err == ""
    assert "source_changed" in project.run({"a": "three"}, *flags).err
    assert project.has({"a": "zwei"})


def test_the_other_answers_to_the_warning(project):
    project.run({"a": "one", "b": "two"})
    project.edit("O", "0")
    assert project.run({"a": "three", "b": "four"}).err.count("source_changed") == 2
    project.edit("TW0", "")
    header, _, b = project.lock.read_text().splitlines(keepends=True)
    project.lock.write_text(header + b)
    assert project.run({"a": "three", "b": "four"}).err == ""
    assert project.has({"a": "0NE", "b": "FOUR"})


def test_without_a_lock_every_translation_stays_and_is_watched_from_then_on(project):
    project.run({"a": "one"})
    project.lock.unlink()
    assert project.run({"a": "two"}).err == ""
    assert "source_changed" in project.run({"a": "three"}).err
    assert project.has({"a": "ONE"})


def test_an_entry_that_leaves_the_input_is_remembered(project):
    project.run({"a": "one", "b": "two"})
    project.run({"a": "one"})
    project.run({"a": "one", "b": "three"})
    assert project.has({"a": "ONE", "b": "THREE"})


@pytest.mark.parametrize("order", [1, -1])
def test_of_the_lines_that_a_merge_leaves_the_one_that_fits_counts(project, order):
    sides = []
    for word in "two", "one":
        project.run({"a": word})
        header, line = project.lock.read_text().splitlines(keepends=True)
        sides.append(line)
    project.lock.write_text(header + "".join(sides[::order]))
    assert project.run({"a": "two"}).err == ""
    assert (project.has({"a": "TWO"}), project.lock.read_text()) == (True, header + sides[0])


def test_a_checkout_with_other_line_ends_is_no_edit(project):
    project.run({"a": "one"})
    for path in project.lock, project.output:
        path.write_text(path.read_text() + "\n", newline="\r\n", encoding="utf-8-sig")
    assert project.run({"a": "two"}).err == ""
    assert "TWO" in project.output.read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("tercuman lock 2\n", ':1: It does not begin with "tercuman lock 1"'),
        ("tercuman lock 1\n<<<<<<< HEAD\n", ":2: This is no entry"),
        ("tercuman lock 1\n\0\0\0\0", ": The lock is damaged"),
    ],
)
def test_a_lock_that_cannot_be_read_changes_nothing(project, content, cause):
    project.run({"a": "one"})
    project.lock.write_text(content)
    result = project.run({"a": "two"})
    assert (result.status, f"{project.lock}{cause}" in result.err) == (1, True)
    assert (project.has({"a": "ONE"}), project.lock.read_text()) == (True, content)
    assert project.run({"a": "two"}, "--overwrite").status == 0


def test_version_1_of_the_format(bundle):
    bundle.run({"a/b": {"c": ""}})
    empty = "2d06800538d394c2"  # XXH3's published value for no bytes.
    assert bundle.lock.read_text() == f'tercuman lock 1\nmachine {empty} {empty} "/a~1b/c"\n'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"k": ["a", "b"]}, {"k": ["c", "a", "b"]}),
        ({"k": ["a", "b"]}, {"k": ["b", "a"]}),
        ({"k": "a"}, {"k": {"x": "b"}}),
        ({"k": {"x": ["a", 1]}}, {"k": "b"}),
        ({"k": 1, "j": "a"}, {"k": 2, "j": "a"}),
        ({"a.b": "x", "a": {"b": "y"}}, {"a.b": "z", "a": {"b": "y"}}),
        (
            {"k" * 300: {"x": "a"}, "j" * 300: {"x": "b"}},
            {"k" * 300: {"x": "c"}, "j" * 300: {"x": "b"}},
        ),
        (
            {"n_one": "a {count}", "n_other": "b {count}"},
            {"n_one": "a {count}", "n_other": "c {count}"},
        ),
    ],
)
def test_an_unedited_bundle_becomes_what_a_first_run_gives(bundle, before, after):
    bundle.run(before)
    assert bundle.run(after).err == ""
    results = bundle.output.read_text(), bundle.lock.read_text()
    bundle.run(after, "--overwrite")
    assert (bundle.output.read_text(), bundle.lock.read_text()) == results


@pytest.mark.parametrize("edit", [('"B"', '"mine"'), (', "B"', "")])
def test_an_edited_array_is_not_replaced(bundle, edit):
    bundle.run({"k": ["a", "b"]})
    bundle.edit(*edit)
    edited = bundle.output.read_text()
    assert "items_differ" in bundle.run({"k": ["a", "b", "c"]}).err
    assert bundle.output.read_text() == edited


def test_androids_arrays_and_plurals_follow_their_source(loud):
    project = Project(loud, "strings.xml", resources)
    both = '<string-array name="a">{}</string-array><plurals name="a">{}</plurals>'
    project.run(both.format("<item>x</item>", '<item quantity="other">%d y</item>'))
    result = project.run(both.format("<item>z</item>" * 2, '<item quantity="other">%d w</item>'))
    forms = '<item quantity="one">%d W</item><item quantity="other">%d W</item>'
    assert (result.err, project.has(both.format("<item>Z</item>" * 2, forms))) == ("", True)


def test_the_lock_is_hidden_and_only_beside_an_output_file(loud):
    source = loud.write("in/a.json", '["one"]')
    loud.run("--input", source, "--output", os.devnull)
    loud.run("--input", source, "--in-place")
    assert os.listdir(source.parent) == ["a.json"]
    loud.run("--input", source.parent, "--output", loud.folder / "de")
    result = loud.run("--input", loud.folder / "de", "--output", loud.folder / "fr", to="fr")
    assert result.err == "Wrote 1 file.\n"
    assert sorted(os.listdir(loud.folder / "fr")) == [".a.json.tercuman-lock", "a.json"]
