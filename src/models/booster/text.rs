//! LightGBM's text format for models (its version `v4`), written and read without loss.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::models::booster::model::{Missing, Model, Node, Place, Split, Tree};
use crate::models::booster::settings::MOST_LEAVES;
use crate::models::features::{ModelError, Result};

const END: &str = "end of trees";

pub fn write(model: &Model) -> String {
    let last_feature = model.names.len() as i64 - 1;
    let mut text = format!(
        "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n\
         max_feature_idx={last_feature}\nobjective=regression\n"
    );
    let names: Vec<String> = model.names.iter().map(|name| escape(name)).collect();
    text += &format!("feature_names={}\n", names.join(" "));
    text += &format!("feature_infos={}\n\n", vec!["none"; names.len()].join(" "));
    for (index, tree) in model.trees.iter().enumerate() {
        text += &format!("Tree={index}\nnum_leaves={}\nnum_cat=0\n", tree.values.len());
        write_tree(&mut text, tree);
        text += "is_linear=0\nshrinkage=1\n\n\n";
    }
    text + END + "\n"
}

fn write_tree(text: &mut String, tree: &Tree) {
    let links = tree.links();
    let mut inner = vec![links.root; tree.splits.len()];
    for node in links.children.iter().flatten() {
        if let Place::Split(index) = node.place {
            inner[index] = *node;
        }
    }
    let child = |node: Node| match node.place {
        Place::Split(index) => index as i64,
        Place::Leaf(leaf) => !(leaf as i64),
    };
    let decision = |split: &Split| match split.missing {
        Missing::AsZero => 2,
        Missing::Right => 8,
        Missing::Left => 10,
    };
    integers(text, "split_feature", tree.splits.iter().map(|split| split.feature as i64));
    floats(text, "split_gain", tree.splits.iter().map(|split| split.gain));
    floats(text, "threshold", tree.splits.iter().map(|split| split.threshold));
    integers(text, "decision_type", tree.splits.iter().map(decision));
    integers(text, "left_child", links.children.iter().map(|pair| child(pair[0])));
    integers(text, "right_child", links.children.iter().map(|pair| child(pair[1])));
    floats(text, "leaf_value", tree.values.iter().copied());
    integers(text, "leaf_weight", tree.rows.iter().map(|&rows| rows.into()));
    integers(text, "leaf_count", tree.rows.iter().map(|&rows| rows.into()));
    floats(text, "internal_value", inner.iter().map(|node| node.value as f32));
    integers(text, "internal_weight", inner.iter().map(|node| node.rows as i64));
    integers(text, "internal_count", inner.iter().map(|node| node.rows as i64));
}

fn integers(text: &mut String, key: &str, values: impl Iterator<Item = i64>) {
    line(text, key, values, |text, value| text.push_str(itoa::Buffer::new().format(value)));
}

fn floats(text: &mut String, key: &str, values: impl Iterator<Item = impl zmij::Float>) {
    line(text, key, values, |text, value| text.push_str(zmij::Buffer::new().format(value)));
}

fn line<T>(text: &mut String, key: &str, values: impl Iterator<Item = T>, push: impl Fn(&mut String, T)) {
    text.push_str(key);
    text.push('=');
    for (index, value) in values.enumerate() {
        if index > 0 {
            text.push(' ');
        }
        push(text, value);
    }
    text.push('\n');
}

/// Percent-encodes what would break the format's lines, or the JSON that LightGBM makes of them.
pub fn escape(name: &str) -> String {
    let mut escaped = String::new();
    for character in name.chars() {
        match character.is_ascii_control() || " %=\",:[]{}\\".contains(character) {
            true => escaped += &format!("%{:02X}", character as u32),
            false => escaped.push(character),
        }
    }
    escaped
}

fn unescape(name: &str) -> String {
    let mut pieces = name.split('%');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(code) => plain.extend([char::from(code)].into_iter().chain(piece[2..].chars())),
            None => plain.extend(['%'].into_iter().chain(piece.chars())),
        }
    }
    plain
}

pub fn read(text: &str) -> Result<Model> {
    let refuse =
        |cause: String| ModelError::new(format!("cannot read the model: {cause}"), "load it with LightGBM");
    let (body, _) =
        text.split_once(END).ok_or_else(|| refuse("it is cut short, or not in LightGBM's format".into()))?;
    let mut sections = body.split("\nTree=").map(Section::new);
    let names = sections.next().map_or(Ok(Vec::new()), |header| read_header(&header)).map_err(refuse)?;
    let tree = |(index, section)| {
        read_tree(&section, names.len()).map_err(|cause| refuse(format!("tree {index}: {cause}")))
    };
    let trees: Vec<Tree> = sections.enumerate().map(tree).collect::<Result<_>>()?;
    if trees.is_empty() {
        return Err(refuse("it has no trees".into()));
    }
    Ok(Model { names, trees })
}

type Parsed<T> = std::result::Result<T, String>;

/// Lines of `key=value`.
struct Section<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Section<'a> {
    fn new(text: &'a str) -> Self {
        Self(text.lines().map(|line| line.split_once('=').unwrap_or((line, ""))).collect())
    }

    fn get(&self, key: &str) -> &'a str {
        self.0.get(key).copied().unwrap_or_default()
    }

    fn list<T: FromStr>(&self, key: &str, length: usize) -> Parsed<Vec<T>> {
        let values: Option<Vec<T>> =
            self.get(key).split_ascii_whitespace().map(|word| word.parse().ok()).collect();
        values
            .filter(|values| values.len() == length)
            .ok_or_else(|| format!("`{key}` is not a list of {length}"))
    }
}

fn read_header(header: &Section) -> Parsed<Vec<String>> {
    if header.get("version") != "v4" {
        return Err(format!("its version is `{}`, not `v4`", header.get("version")));
    }
    let sums_trees = ["regression", "regression_l1", "huber", "fair", "quantile", "mape"]
        .contains(&header.get("objective"));
    if !sums_trees || header.0.contains_key("average_output") {
        return Err("its predictions are not plain sums of its trees".into());
    }
    Ok(header.get("feature_names").split_ascii_whitespace().map(unescape).collect())
}

fn read_tree(section: &Section, features: usize) -> Parsed<Tree> {
    let leaves = section.list::<usize>("num_leaves", 1)?[0];
    if !(1..=MOST_LEAVES).contains(&leaves) || section.get("is_linear") == "1" {
        return Err(format!("only trees of 1 to {MOST_LEAVES} constant leaves can be read"));
    }
    let count = leaves - 1;
    let columns: Vec<usize> = section.list("split_feature", count)?;
    let (gains, thresholds) = (section.list("split_gain", count)?, section.list::<f64>("threshold", count)?);
    let decisions: Vec<u8> = section.list("decision_type", count)?;
    let children: [Vec<i64>; 2] = [section.list("left_child", count)?, section.list("right_child", count)?];

    // The leaf that a split divided is the one that all its left turns lead to.
    let mut splits: Vec<Split> = Vec::with_capacity(count);
    let mut leftmost = vec![0; count];
    for index in (0..count).rev() {
        let leaf_under = |child: i64| match usize::try_from(child) {
            Ok(split) => leftmost.get(split).copied().filter(|_| split > index),
            Err(_) => Some(!child as usize),
        };
        let leaf = leaf_under(children[0][index])
            .filter(|&leaf| leaf <= index && leaf_under(children[1][index]) == Some(index + 1))
            .ok_or("its nodes are not numbered in the order of growth")?;
        leftmost[index] = leaf;
        let missing = match decisions[index] {
            0 | 2 => Missing::AsZero,
            8 => Missing::Right,
            10 => Missing::Left,
            _ => return Err("it has a categorical split, or reads zero as missing".into()),
        };
        let (feature, threshold) = (columns[index], thresholds[index]);
        if feature >= features || threshold.is_nan() {
            return Err(format!("split {index} has no such feature, or no threshold"));
        }
        splits.push(Split { leaf: leaf as u8, feature, threshold, missing, gain: gains[index] });
    }
    splits.reverse();
    Ok(Tree {
        splits,
        values: section.list("leaf_value", leaves)?,
        rows: section.list("leaf_count", leaves)?,
    })
}
