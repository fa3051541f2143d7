//! Values reach a command as text, wherever their placeholders stand.

use super::{fails, stage};
use crate::support::Project;

const AWKWARD: &[&str] = &[
    "$(touch x)",
    "`touch x`; touch x",
    "two  words",
    "it's \"quoted\"",
    "*",
    "back\\slash $HOME ${PATH}",
    "line\nEOF\n'; touch x; '",
    "{{ out.text }} é",
    "",
];

fn with_value(script: &str, more: &str) -> Project {
    let project = stage(script, more);
    project.edit(
        "pipelines/main.yaml",
        "stages:",
        "params: {v: text, n: 3, list: [a b, '*', 1.10]}\nstages:",
    );
    project
}

#[test]
fn a_value_is_one_word_in_every_kind_of_quoting() {
    let script = r#"exec > {{ out.text }}
# It's a comment with {{ params.v }}.
printf '<%s>\n' {{ params.v }} "{{ params.v }}" '{{ params.v }}' a{{ params.v }}b "it's {{ params.v }}"
printf '<%s>\n' "$(printf '%s' {{ params.v }})" "$( (printf %s "{{ params.v }}") )" "`printf %s {{ params.v }}`"
printf '<%s>\n' "${{ params.v }}" \'{{ params.v }}
case a in a) printf '<%s>\n' {{ params.v }};; esac
cat <<EOF; cat <<-'END OF IT'
<'{{ params.v }}' $((1 << 1))>
EOF
	<"{{ params.v }}" $HOME `a` \n \>
	END OF IT
printf '<%s>\n' {{ params.v }}
test ! -e x"#;
    for shell in
        ["", "shell: bash"].iter().filter(|shell| shell.is_empty() || std::fs::exists("/bin/bash").unwrap())
    {
        let project = with_value(script, shell);
        for value in AWKWARD {
            project.build(&["--set", &format!("params.v={value}")]);
            let shapes = [
                "V",
                "V",
                "V",
                "aVb",
                "it's V",
                "V",
                "V",
                "V",
                "$V",
                "'V",
                "V",
                "'V' 2",
                r#""V" $HOME `a` \n \"#,
                "V",
            ];
            let expected: String =
                shapes.iter().map(|shape| format!("<{}>\n", shape.replace('V', value))).collect();
            assert_eq!(project.show("s.text"), expected);
        }
    }
}

#[test]
fn a_list_is_a_word_for_each_member() {
    let project = with_value("printf '<%s>' {{ params.list }} \"{{ params.list }}\" > {{ out.text }}", "");
    project.build(&[]);
    assert_eq!(project.show("s.text"), "<a b><*><1.10><a b * 1.10>");
}

#[test]
fn an_input_that_is_not_there_is_no_word() {
    let inputs = "in: {a: {file: absent.txt, optional: true}, b: {file: null}}";
    let project = stage("set -- {{ in.a }} {{ in.b }}; echo $# > {{ out.text }}", inputs);
    project.build(&[]);
    assert_eq!(project.show("s.text"), "0\n");
}

#[test]
fn arithmetic_takes_whole_numbers_alone() {
    let project = with_value("echo $(( ({{ params.n }} + 1) * 2 )) > {{ out.text }}", "");
    project.build(&[]);
    assert_eq!(project.show("s.text"), "8\n");
    project.edit("pipelines/main.yaml", "n: 3", "n: 'a[$(touch x)]'");
    fails(&project, &["not a whole number"]);
}

#[test]
fn a_command_takes_more_inputs_than_fit_in_one_argument() {
    let project =
        stage("cat {{ in.parts }} | wc -c | tr -d ' ' > {{ out.text }}", "in: {parts: {glob: 'data/*'}}");
    (0..600).for_each(|index| project.write(&format!("data/{index:0>200}"), "x"));
    project.build(&[]);
    assert_eq!(project.show("s.text"), "600\n");
}

#[test]
fn an_unknown_port_is_refused_with_the_nearest_spelling() {
    let project = stage("cat {{ in.prcies }} {{ grid.a }} > {{ out.txt }}", "in: {prices: {file: a.txt}}");
    project.run(&["build"]).exits(2).says(&[
        "main.yaml:",
        "did you mean `prices`?",
        "did you mean `text`?",
        "{{ each.NAME }}",
    ]);
}

#[test]
fn a_lone_program_takes_the_shells_place_and_nothing_after_one_is_lost() {
    let cases = [
        ("cat {{ in.a }} > {{ out.text }}", "a\n"),
        ("cat {{ in.a }} > {{ out.text }}; cat {{ in.a }} >> {{ out.text }}", "a\na\n"),
        ("cat {{ in.a }} > {{ out.text }}\ncat {{ in.a }} >> {{ out.text }}", "a\na\n"),
        ("cat {{ in.a }} > first && cat first first > {{ out.text }}", "a\na\n"),
        ("NAME=b printenv NAME > {{ out.text }}", "b\n"),
        ("command cat {{ in.a }} > {{ out.text }}", "a\n"),
    ];
    for (run, written) in cases {
        let project = Project::new(&format!(
            "stages:\n  one:\n    run: {run:?}\n    in: {{a: {{file: a.txt}}}}\n    out: {{text: file}}\n"
        ));
        project.write("a.txt", "a\n");
        project.build(&[]);
        assert_eq!(project.show("one.text"), written, "{run}");
    }
}
