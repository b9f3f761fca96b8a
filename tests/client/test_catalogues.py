"""gettext PO, XLIFF, Android strings and JSON bundles."""

import gettext
import json
import re
import subprocess

import polib
import pytest
from lxml import etree
from translate.storage import aresource, jsonl10n, po, xliff, xliff2

from tests.client.files import SAMPLES, resources, shout
from tests.support.client import tercuman

CATALOGUES = ["messages.pot", "app.xlf", "app2.xlf", "strings.xml", "en.json"]
FILES = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def check_with_msgfmt(text):
    command = ["msgfmt", "-c", "--use-fuzzy", "-o", "/dev/null", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def header(language, plural_forms="nplurals=2; plural=(n != 1);"):
    return f'msgid ""\nmsgstr "Language: {language}\\nPlural-Forms: {plural_forms}\\n"\n\n'


def decline(text):
    """A Polish that knows one noun."""
    forms = {"1 file": "1 plik", "2 files": "2 pliki", "5 files": "5 plików"}
    return forms.get(text, re.sub("files?", "pliku", text))


@pytest.mark.parametrize("name", CATALOGUES)
def test_a_second_run_changes_nothing_and_overwrite_starts_again(loud, fake, name):
    first = loud.translate(name)
    edited = first.replace("CAFÉ", "Kaffeehaus")
    fake.requests.clear()
    assert loud.translate(name, existing=edited) == edited
    assert fake.requests == []
    assert loud.translate(name, None, "--overwrite", existing=edited) == first


@pytest.mark.parametrize("name", CATALOGUES)
def test_a_broken_output_is_not_replaced(loud, name):
    result = loud.attempt(name, existing="Meine Arbeit")
    assert (result.status, loud.output(name).read_text()) == (1, "Meine Arbeit")
    assert f"{loud.output(name)}:1: " in result.err


@pytest.mark.parametrize("name", ["messages.pot", "app.xlf", "app2.xlf"])
def test_an_output_in_another_language_is_not_filled(loud, name):
    result = loud.attempt(name, existing=loud.translate(name, to="fr"))
    assert (result.status, "is for fr, not de" in result.err) == (1, True)


@pytest.mark.parametrize("name", ["messages.pot", "app.xlf", "app2.xlf"])
def test_an_input_in_another_language_is_a_template(loud, name):
    french = loud.translate(name, to="fr").replace("CAFÉ", "bistro")
    german = loud.translate(name, french)
    assert ("bistro" in german, "CAFÉ" in german) == (False, True)


# gettext


def test_po_passes_msgfmt_and_is_read_by_others(real):
    output = real.translate("messages.pot", to="ro")
    check_with_msgfmt(output)
    file = polib.pofile(output)
    assert file.metadata["Language"] == "ro"
    assert file.metadata["Content-Type"] == "text/plain; charset=UTF-8"
    assert not file.metadata_is_fuzzy
    menu, copied, plural, text, old = file
    assert (menu.msgctxt, menu.comment) == ("menu", "A menu item.")
    assert (menu.occurrences, menu.msgstr.count("_")) == ([("menu.c", "10")], 1)
    assert copied.flags == ["fuzzy", "c-format"]
    assert [form.count("%d") for form in plural.msgstr_plural.values()] == [0, 1, 1]
    assert re.search("<b>.*închis.*</b>", text.msgstr)
    assert text.msgstr.count("\n") == 3
    assert (old.obsolete, old.msgstr) == (True, "Alt")
    assert sum(unit.isfuzzy() for unit in po.pofile.parsestring(output.encode()).units) == 4


@pytest.mark.parametrize(
    ("language", "groups"),
    [
        ("ja", [[0, 1, 2]]),
        ("pt-br", [[0, 1], [2, 100]]),
        ("ru", [[1, 21], [2, 24], [0, 5, 11, 112]]),
        ("pl", [[1], [2, 24], [0, 5, 21, 112]]),
        ("lt", [[1, 21], [2, 9, 22], [0, 10, 11]]),
        ("ar", [[0], [1], [2], [3, 110], [11, 99], [100, 102]]),
    ],
)
def test_plural_forms_are_the_targets(loud, language, groups):
    output = loud.translate("a.pot", header("") + "#, c-format\n" + FILES, to=language)
    check_with_msgfmt(output)
    file = polib.pofile(output)
    assert file.metadata["Language"] == language.replace("-br", "_BR")
    rule = gettext.c2py(file.metadata["Plural-Forms"].split("plural=")[1].rstrip(";"))
    assert [{rule(n) for n in group} for group in groups] == [{i} for i in range(len(groups))]
    assert len(file[0].msgstr_plural) == len(groups)


def test_each_kind_of_plural_rule_has_a_header(loud):
    for language in "is fil tzm ksh he shi cs ro lv sl gd gv ga mt br cy".split():
        check_with_msgfmt(loud.translate("a.pot", FILES, to=language))


def test_each_form_agrees_with_its_numbers_in_the_headers_own_order(loud, fake):
    fake.translate = decline
    rule = "nplurals=3; plural=n%10>=2 && n%10<=4 && !(n/10%10 == 1) ? 0 : n==1 ? 2 : 1;"
    (entry,) = polib.pofile(loud.translate("a.po", header("pl", rule) + FILES, to="pl"))
    assert entry.msgstr_plural == {0: "%d pliki", 1: "%d plików", 2: "%d plik"}


@pytest.mark.parametrize("count", ["%s", "%1$s", "%@", "{}", "{0}"])
def test_a_lone_placeholder_with_no_type_is_the_count(loud, fake, count):
    fake.translate = decline
    forms = [f"{count} {noun}" for noun in ("plik", "pliki", "plików")]
    (entry,) = polib.pofile(loud.translate("a.po", FILES.replace("%d", count), to="pl"))
    assert list(entry.msgstr_plural.values()) == forms

    item = f'<item quantity="other"><xliff:g>{count}</xliff:g> files</item>'
    output = loud.translate("a.xml", resources(f'<plurals name="p">{item}</plurals>'), to="pl")
    assert f'"few"><xliff:g>{count}</xliff:g> pliki<' in output


@pytest.mark.parametrize(
    ("one", "other", "shown"),
    [
        ("%s sent %s file", "%s sent %s files", r".*} sent 5 files"),
        ("%1$s new file in %2$s", "%1$s new files in %2$s", r"5 new files in {.*"),
        ("{0} sent a file", "{0} sent {1} files", r".*} sent 5 files"),
        ("%d of %d entry", "%d of %d entries", r".*} of 5 entries"),
        ("%s shared a file with %s", "%s shared files with %s", None),
        ("%s file and %s folder", "%s files and %s folders", None),
    ],
)
def test_of_two_placeholders_the_count_is_before_the_noun_that_changes(
    loud, fake, one, other, shown
):
    source = FILES.replace("%d files", other).replace("%d file", one)
    (entry,) = polib.pofile(loud.translate("a.po", source, to="pl"))
    assert entry.msgstr_plural[2].lower() == other
    samples = [text for text in fake.texts if re.search(r"\b5 ", text)]
    assert [bool(re.fullmatch(shown, text)) for text in samples] == ([True] if shown else [])


def test_the_two_scripts_of_chinese_are_two_languages(loud):
    simplified = header("zh_CN", "nplurals=1; plural=0;") + 'msgid "a"\nmsgstr "简体"\n'
    assert "简体" in loud.translate("a.po", simplified, to="zh-Hans")
    assert "简体" not in loud.translate("a.po", simplified, to="zh-TW")
    result = loud.attempt("a.po", FILES, existing=simplified, to="zh-Hant")
    assert "is for zh_CN, not zh-Hant" in result.err


def test_a_number_that_is_spelt_out_does_not_lose_the_placeholder(loud, fake):
    fake.translate = lambda text: text.replace("1 file", "eine Datei").replace(" file", " Datei")
    assert polib.pofile(loud.translate("a.po", FILES))[0].msgstr_plural[0] == "%d Datei"


def test_po_merges_as_msgmerge_would(loud, fake):
    source = (
        '#: new.c:1\nmsgid "kept"\nmsgstr ""\n\nmsgctxt "verb"\nmsgid "kept"\nmsgstr ""\n\n'
        'msgid "doubted"\nmsgstr ""\n\nmsgid "back"\nmsgstr ""\n\n' + FILES
    )
    existing = header("de_AT") + (
        '# Ask Ann.\n#: old.c:9\nmsgid "kept"\nmsgstr "behalten"\n\n'
        '#, fuzzy\n#| msgid "doubt"\nmsgid "doubted"\nmsgstr "Zweifel"\n\n'
        'msgid "gone"\nmsgstr "weg"\n\n#~ msgid "back"\n#~ msgstr "zurück"\n\n'
        + FILES.replace('[0] ""', '[0] "%d Datei"')
    )
    output = loud.translate("a.pot", source, existing=existing)
    check_with_msgfmt(output)
    file = polib.pofile(output)
    assert file.metadata["Language"] == "de_AT"
    assert [(e.msgstr or e.msgstr_plural, e.fuzzy, bool(e.obsolete)) for e in file] == [
        ("behalten", False, False),
        ("KEPT", True, False),
        ("Zweifel", True, False),
        ("zurück", False, False),
        ({0: "%d Datei", 1: "%d FILES"}, True, False),
        ("weg", False, True),
    ]
    assert (file[0].tcomment, file[0].occurrences) == ("Ask Ann.", [("new.c", "1")])
    assert file[2].previous_msgid == "doubt"


def test_the_comments_of_both_files_are_kept_once(loud):
    def notes(numbers):
        return "".join(f"# {number}\n" for number in numbers) + 'msgid "a"\nmsgstr "b"\n'

    output = loud.translate("a.po", notes(range(20_000, 60_000)), existing=notes(range(40_000)))
    assert output.endswith(notes(range(60_000)))


def test_po_in_place_keeps_the_bytes_of_translated_entries(loud):
    done = '#,c-format\n# Odd order\nmsgid   "a"  "b"\nmsgstr\t"c"\n\n\n'
    path = loud.write("de.po", header("de") + done + 'msgid "d"\nmsgstr ""')
    loud.run("--input", path, "--in-place")
    assert path.read_text().endswith(done + '#, fuzzy\nmsgid "d"\nmsgstr "D"\n')


@pytest.mark.parametrize(
    ("flag", "source", "expected"),
    [
        ("c-format", "a %m 20%s % d %-5.*lf %<PRIu64> b", "A %m 20%s % d %-5.*lf %<PRIu64> B"),
        ("qt-format", "copy %L1, %n.", "COPY %L1, %n."),
        ("python-brace-format", "a {name!r:>5} b", "A {name!r:>5} B"),
        ("no-wrap", "E&xit now", "E&XIT NOW"),
        ("no-wrap", "  -a, --all     show <file>\\tnow", "  -A, --ALL     SHOW <file>\\tNOW"),
    ],
)
def test_directives_and_layout_stay(loud, flag, source, expected):
    output = loud.translate("a.po", f'#, {flag}\nmsgid "{source}"\nmsgstr ""\n')
    assert output.endswith(f'msgstr "{expected}"\n')


def test_a_directive_in_a_tag_keeps_its_order(loud, fake):
    fake.translate = lambda text: re.sub(r"(.*) by (.*)", r"\2: \1", text)
    source = '#, c-format\nmsgid "<a href=%s>Notes</a> by %s"\nmsgstr ""\n'
    assert "warning: untranslated" in loud.attempt("a.po", source).err


def test_a_translation_cannot_break_printf(loud, fake):
    source = '#, c-format\nmsgid "%s has %d percent"\nmsgstr ""\n'
    fake.translate = lambda text: text.replace("percent", "% davon")
    assert loud.translate("a.po", source).endswith('msgstr "%s has %d %% davon"\n')
    fake.translate = lambda text: " ".join(reversed(text.split()))
    assert "warning: untranslated" in loud.attempt("a.po", source).err
    check_with_msgfmt(loud.output("a.po").read_text())


def test_javas_apostrophes_are_doubled(loud, fake):
    fake.translate = lambda text: text.replace("isn't the ", "n'est pas l'")
    output = loud.translate("a.po", """#, java-format\nmsgid "'{' isn''t the {0}"\nmsgstr ""\n""")
    check_with_msgfmt(output)
    assert polib.pofile(output)[0].msgstr == "'{' n''est pas l''{0}"


# XLIFF


def units_of(text):
    return {
        unit.get("id"): unit for unit in etree.XML(text.encode()).iter("{*}trans-unit", "{*}unit")
    }


def test_xliff_1_is_read_by_others(real):
    output = real.translate("app.xlf")
    store = xliff.xlifffile.parsestring(output.encode())
    assert store.gettargetlanguage() == "de"
    assert [unit.target for unit in store.units[2:]] == ["Besten Dank.", "Guten Morgen.", None]
    assert [unit.isreview() for unit in store.units] == [True, True, False, True, False]
    units = units_of(output)
    assert "rote" in units["codes"].findtext("{*}target/{*}g")
    assert units["codes"].find("{*}target/{*}x").get("id") == "2"
    assert [code.text for code in units["native"].find("{*}target")] == ["<b>", "</b>", "Blue Sky"]
    assert "<target state='final'>" in output


def test_xliff_2_is_read_by_others(real):
    output = real.translate("app2.xlf")
    assert "Besten Dank." in [
        u.target for u in xliff2.Xliff2File.parsestring(output.encode()).units
    ]
    assert 'trgLang="de"' in output
    units = units_of(output)
    assert [s.get("state") for s in units["codes"].iter("{*}segment")] == ["translated"] * 2
    assert "rote" in units["codes"].findtext("{*}segment/{*}target/{*}pc")
    assert output.count('<sm id="m" translate="no"/>Blue Sky<em startRef="m"/>') == 2
    assert units["brand"].find(".//{*}target") is None


def test_xliff_only_gains_targets(loud):
    output = loud.translate("app2.xlf").replace(' trgLang="de"', "")
    bare = [
        re.sub(r'\s*<target>.*</target>| (subS|s)tate="[^"]*"', "", text)
        for text in (output, (SAMPLES / "app2.xlf").read_text())
    ]
    assert bare[0] == bare[1]


@pytest.mark.parametrize("name", ["app.xlf", "app2.xlf"])
def test_xliff_keeps_translations_whose_source_changed_or_went(loud, name):
    existing = loud.translate(name).replace("CAFÉ", "Kaffeehaus")
    source = (SAMPLES / name).read_text().replace("café", "bar").replace('"done"', '"thanks"')
    units = units_of(loud.translate(name, source, existing=existing))
    assert "IN THE BAR" in "".join(units["codes"].find(".//{*}target").itertext())
    assert "Kaffeehaus" in units["codes"].findall(".//{*}note")[-1].text
    assert units["done"].findtext(".//{*}target") == "Besten Dank."


@pytest.mark.parametrize("name", ["app.xlf", "app2.xlf"])
def test_xliff_source_has_changed_if_only_its_codes_have(loud, name):
    code = '<x id="new"/>' if name == "app.xlf" else '<ph id="new"/>'
    source = (SAMPLES / name).read_text().replace("café", f"café{code}")
    assert loud.translate(name, source, existing=loud.translate(name)).count(code) == 2


def test_xliff_2_that_is_final_in_a_third_language_is_translated(loud):
    source = (
        '<xliff version="2.0" srcLang="en" trgLang="fr"><file id="f"><unit id="u">'
        '<segment state="final"><source>yes</source><target>oui</target></segment>'
        "</unit></file></xliff>"
    )
    segment = units_of(loud.translate("a.xlf", source))["u"][0]
    assert (segment.get("state"), segment.findtext("target")) == ("translated", "YES")


def test_xliff_1_gets_no_unit_outside_a_body(loud):
    file = '<xliff version="1.2"><file>{}</file></xliff>'
    unit = '<trans-unit id="a"><source>a</source><target>b</target></trans-unit>'
    existing = file.format(f"<body>{unit}</body>")
    result = loud.attempt("a.xlf", file.format("<body/>"), existing=existing)
    assert (result.status, loud.output("a.xlf").read_text()) == (1, existing)


def test_each_file_of_xliff_has_its_own_source_language(loud, fake):
    file = '<file source-language="{0}" original="{0}"><body><trans-unit id="a">'
    file += "<source>{0}</source></trans-unit></body></file>"
    source = loud.write("a.xlf", f"<xliff>{file.format('en')}{file.format('fr')}</xliff>")
    tercuman("translate", "--server", fake.address, "--to", "de", "--input", source)
    assert sorted((r.source_language, *r.texts) for r in fake.requests) == [
        ("en",) * 2,
        ("fr",) * 2,
    ]


def test_xliff_segments_prefixes_and_angulars_messages(loud):
    def target(unit):
        source = '<x:xliff xmlns:x="urn:x" version="1.2"><x:file><x:body><x:trans-unit id="a">'
        output = loud.translate(
            "a.xlf", f"{source}{unit}</x:trans-unit></x:body></x:file></x:xliff>"
        )
        return re.search("(?s)<x:target[^>]*>(.*)</x:target>", output)[1]

    marked = '<x:mrk mtype="seg" mid="1">{}</x:mrk> <x:mrk mtype="seg" mid="2">{}</x:mrk>'
    unit = f"<x:source>a. b.</x:source><x:seg-source>{marked.format('a.', 'b.')}</x:seg-source>"
    assert target(unit) == marked.format("A.", "B.")
    assert (
        target("<x:source>a\n      b &lt;i&gt;c&lt;/i&gt;</x:source>") == "A B &lt;i&gt;C&lt;/i&gt;"
    )
    plural = '{{VAR_PLURAL, plural, =1 {{{}}} other {{<x:x id="N"/> {}}}}}'
    assert target(f"<x:source>{plural.format('a', 'b')}</x:source>") == plural.format("A", "B")


# Android


def test_android_strings_are_read_by_others(real):
    output = real.translate("strings.xml", to="fr")
    store = aresource.AndroidResourceFile.parsestring(output.encode())
    values = {unit.getid(): unit.target for unit in store.units}
    assert "api" not in values
    assert values["quoted"] == "C'est la fin. "
    assert values["alias"] == "@string/welcome"
    assert not re.search(r"(?<!\\)'", output)
    assert re.findall('quantity="(.*?)"', output) == ["one", "many", "other"]
    assert output.count('<xliff:g id="count">%d</xliff:g>') == 3  # In French, "one" takes 0 too.


def test_android_syntax_stays(loud):
    output = loud.translate("strings.xml")
    for expected in [
        '>\n    <!-- On the first screen. -->\n    <string name="welcome">WELCOME',
        '<xliff:g id="name" example="Ann">%1$s</xliff:g>!',
        r"DON\'T SAY \"NO\".\nTHE WATER IS <b>VERY COLD</b> &amp; DEEP.",
        '<![CDATA[READ THE <a href="https://example.com">NEW RULES</a> NOW.]]>',
        "<item>SUMMER IS HERE.</item>\n        <item>@string/quoted</item>",
        '<item quantity="one">ONE SONG WAS FOUND.</item>',
    ]:
        assert expected in output
    assert "#f00" not in output


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\@ home", r"\@ HOME"),
        ("two\n      lines", "TWO LINES"),
        (r"caf\u00e9 \uD83D\uDE00 a\\b", r"CAFÉ 😀 A\\B"),
        ("use &app; now", "USE &app; NOW"),
        ("a &lt;b>bold&lt;/b> word", "A &lt;b&gt;BOLD&lt;/b&gt; WORD"),
        ("%1$s is 50%% done", "%1$s IS 50%% DONE"),
        ("?attr/title", "?attr/title"),
        ("MMM d, yyyy h:mm a", "MMM d, yyyy h:mm a"),
        ("Hmm, a", "HMM, A"),
    ],
)
def test_android_escapes(loud, source, expected):
    doctype = '<!DOCTYPE resources [<!ENTITY app "Notes">]>\n'
    before, after = (
        resources(f'<string name="a">{t}</string>', doctype) for t in (source, expected)
    )
    assert loud.translate("strings.xml", before) == after


def with_locale(locale, text):
    root = f'<resources xmlns:tools="http://schemas.android.com/tools" tools:locale="{locale}">'
    return f'{root}<string name="a">{text}</string></resources>'


@pytest.mark.parametrize(
    ("to", "locale"), [("de", "de"), ("pt-br", "pt-rBR"), ("zh-Hant", "b+zh+Hant")]
)
def test_androids_locale_names_the_source_and_gets_the_target(loud, fake, to, locale):
    source = loud.write("a.xml", with_locale("es-rMX", "hola"))
    result = tercuman("translate", "--server", fake.address, "--to", to, "--input", source)
    assert (result.out, fake.requests[0].source_language) == (with_locale(locale, "HOLA"), "es-MX")
    for existing in "es-rMX", locale:
        output = loud.translate(
            "a.xml", source.read_text(), existing=with_locale(existing, "x"), to=to
        )
        assert output == with_locale(locale, "x")
    result = loud.attempt("a.xml", source.read_text(), existing=with_locale("fr", "x"), to=to)
    assert "is for fr, not" in result.err


def test_percent_signs_that_the_model_writes_are_no_directives_to_aapt(loud, fake):
    fake.translate = lambda text: text.replace("percent", "%")
    source = resources('<string name="a">5 percent or 9 percent more</string>')
    assert '<string name="a" formatted="false">5 % or 9 % more<' in loud.translate("a.xml", source)


def test_an_outside_entity_is_never_read(loud, fake):
    secret = loud.write("secret.txt", "hidden words")
    doctype = f'<!DOCTYPE resources [<!ENTITY e SYSTEM "{secret}">]>'
    output = loud.translate("a.xml", resources('<string name="a">see &e;</string>', doctype))
    assert "SEE &e;" in output
    assert "hidden" not in str(fake.texts)


def test_android_output_gains_only_what_it_lacks(loud, fake):
    fake.translate = decline
    source = resources(
        '  <string name="a">a</string>\n  <!-- About b. -->\n  <string name="b">file</string>\n'
        '  <plurals name="p">\n    <item quantity="one">%d file</item>\n'
        '    <item quantity="other">%d files</item>\n  </plurals>'
    )
    start = "  <!-- Mine. -->\n  <string name=\"old\">x</string><string name='a'>moje</string>\n"
    start += '  <plurals name="p">\n    <item quantity="one">jeden</item>\n'
    assert loud.translate(
        "a.xml", source, existing=resources(start + "  </plurals>"), to="pl"
    ) == resources(
        start + '    <item quantity="few">%d pliki</item>\n'
        '    <item quantity="many">%d plików</item>\n'
        '    <item quantity="other">%d pliku</item>\n  </plurals>\n'
        '  <!-- About b. -->\n  <string name="b">pliku</string>'
    )


def test_an_array_of_another_length_is_kept_with_a_warning(loud):
    old = resources('<string-array name="seasons"><item>Sommer</item></string-array>')
    assert "(seasons): warning: items_differ" in loud.attempt("strings.xml", existing=old).err
    assert "<item>Sommer</item></string-array>" in loud.output("strings.xml").read_text()
    etree.parse(loud.output("strings.xml"))  # It has gained the prefix of xliff:g.
    result = loud.attempt("a.json", '{"k": ["a", "b"]}', existing='{"k": ["x"]}')
    assert result.err.endswith("a.json:1 (k): warning: items_differ\n")
    assert loud.output("a.json").read_text() == '{"k": ["x"]}'


# JSON


def test_json_is_read_by_others(real):
    output = real.translate("en.json")
    bundle = json.loads(output)
    assert bundle["file_one"] == "{{count}} Datei wurde gelöscht."
    assert bundle["file_other"] == "{{count}} Dateien wurden gelöscht."
    assert re.search("<1>.*Datei</1>", bundle["menu"]["open"])
    assert "one {Sie haben # Nachricht.} other {Sie haben # Nachrichten.}" in bundle["inbox"]
    assert bundle["home"] == "https://example.com/home"
    assert '\n    "limit": 1.50,\n    "tips": ["' in output
    units = jsonl10n.JsonNestedFile.parsestring(output.encode()).units
    assert bundle["file_one"] in [unit.target for unit in units]


@pytest.mark.parametrize(
    ("source", "language", "expected"),
    [
        (
            {"n_one": "{{count}} file", "x": 1, "n_other": "{{count}} files", "n_zero": "nic"},
            "pl",
            {
                "n_zero": "nic",
                "n_one": "{{count}} plik",
                "n_few": "{{count}} pliki",
                "n_many": "{{count}} plików",
                "n_other": "{{count}} pliku",
                "x": 1,
            },
        ),
        ({"n": {"one": "a", "other": "%{count} files"}}, "ja", {"n": {"other": "%{count} plików"}}),
        ({"kind_other": "file"}, "pl", {"kind_other": "pliku"}),
        ({"why_other": "My account"}, "pl", {"why_other": "My account"}),
        (
            {"n": "{n, plural, =1 {a} other {# files}}"},
            "pl",
            {"n": "{n, plural, =1 {a} few {# pliki} many {# plików} other {# pliku}}"},
        ),
    ],
)
def test_json_plurals_are_the_targets(loud, fake, source, language, expected):
    fake.translate = decline
    output = loud.translate("a.json", json.dumps(source, indent=2), to=language)
    assert output == json.dumps(expected, indent=2, ensure_ascii=False)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "{g, select, male {he} other {they}} left",
            "{g, select, male {HE LEFT} other {THEY LEFT}}",
        ),
        (
            "{a, select, other {x}} and {b, plural, offset:1 =0 {y} other {# '{'z'}' it''s}}",
            "{a, select, other {X}} AND {b, plural, offset:1 =0 {Y} one {# '{'Z'}' IT''S} "
            "other {# '{'Z'}' IT''S}}",
        ),
        ("{n, plural, zero {a} other {b}}", "{n, plural, zero {A} one {B} other {B}}"),
        ("{n, selectordinal, one {#st} other {#th}}", "{n, selectordinal, other {#TH}}"),
        (
            "see $t(a.b), @:c.d, $USER$ or {d, date, short}",
            "SEE $t(a.b), @:c.d, $USER$ OR {d, date, short}",
        ),
        (
            "a <link>b</link> &nbsp;<code>c</code> < d & e",
            "A <link>B</link> &nbsp;<code>c</code> < D & E",
        ),
        ('a "b"\\ \n\x01', 'A "B"\\ \n\x01'),
    ],
)
def test_the_syntax_of_a_message_stays(loud, source, expected):
    assert json.loads(loud.translate("a.json", json.dumps({"k": source}))) == {"k": expected}


def test_a_tags_alt_and_title_are_translated(loud, fake):
    fake.translate = lambda text: shout(text).replace("IT", '"IT"')
    source = '<a href="/a" title="open it, {name}">see</a> <img alt=\'a cat\' title=cat>'
    assert json.loads(loud.translate("a.json", json.dumps([source]))) == [
        '<a href="/a" title="OPEN &quot;IT&quot;, {name}">SEE</a> <img alt=\'A CAT\' title=cat>'
    ]


def test_an_apostrophe_does_not_quote_a_placeholder(loud, fake):
    fake.translate = lambda text: text.replace("of ", "d'")
    assert loud.translate("a.json", '["of {name}"]', to="fr") == '["d’{name}"]'
    assert loud.translate("a.json", '["It\'s of {a}"]', to="fr") == '["It\'s d’{a}"]'


def test_a_price_is_not_cut_into_a_placeholder_and_cents(loud, fake):
    loud.translate("a.json", '["Only $5.99 for $1"]')
    assert re.fullmatch(r"Only \$5\.99 for \{.*\}", *fake.texts)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            '{"a": {"message": "x", "description": "y"}}',
            '{"a": {"message": "X", "description": "y"}}',
        ),
        ('{"a": {"description": "y"}, "b": "z"}', '{"a": {"description": "Y"}, "b": "Z"}'),
        (
            '{"@@locale": "en", "a": "x", "@a": {"type": "text"}}',
            '{"@@locale": "de", "a": "X", "@a": {"type": "text"}}',
        ),
        ('{ // note\n"a": /* b */ "x",}', '{ // note\n"a": /* b */ "X",}'),
    ],
)
def test_what_describes_a_message_is_copied(loud, source, expected):
    assert loud.translate("a.json", source) == expected


def test_json_output_gains_only_what_it_lacks(loud):
    source = '{"new": "a", "menu": {"open": "b", "save": "c", "quit": "d"}, "more": {"x": "e"}}'
    existing = (
        '{\n\t"menu": {\n\t\t"quit": "",\n\t\t"open": "\\u00d6ffnen"\n\t},\n\t"old": "alt"\n}\n'
    )
    assert loud.translate("a.json", source, existing=existing) == (
        '{\n\t"new": "A",\n\t"menu": {\n\t\t"quit": "D",\n\t\t"open": "\\u00d6ffnen",\n'
        '\t\t"save": "C"\n\t},\n\t"more": {"x": "E"},\n\t"old": "alt"\n}\n'
    )
