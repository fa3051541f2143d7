//! Shapley contributions of the features to one prediction (path-dependent TreeSHAP).
//!
//! A feature that is left out sends a row down both sides of its splits, in the proportions of the
//! training rows. Each leaf then adds to a coalition's value a product with one factor for each feature
//! on its path, and the Shapley value of a product has a closed form.

use crate::models::booster::model::{Links, Model, Node, Place, Tree};
use crate::models::features::{Result, check_width};

/// A feature on the way to a leaf: the share of a row that arrives if it is left out, and if it is known.
#[derive(Clone, Copy)]
struct Factor {
    feature: usize,
    unknown: f64,
    known: f64,
}

pub fn explain(model: &Model, row: &[f64]) -> Result<(f64, Vec<f64>)> {
    check_width(row.len(), model.names.len())?;
    let mut baseline = 0.0;
    let mut shares = vec![0.0; row.len()];
    for tree in &model.trees {
        let links = tree.links();
        baseline += links.root.value;
        descend(tree, &links, links.root, row, &[], &mut shares);
    }
    Ok((baseline, shares))
}

fn descend(tree: &Tree, links: &Links, node: Node, row: &[f64], path: &[Factor], shares: &mut [f64]) {
    let Place::Split(index) = node.place else {
        for (position, factor) in path.iter().enumerate() {
            let others = path[..position].iter().chain(&path[position + 1..]);
            shares[factor.feature] += node.value * (factor.known - factor.unknown) * mean_product(others);
        }
        return;
    };
    let split = &tree.splits[index];
    let taken = usize::from(split.goes_right(row[split.feature]));
    for (side, child) in links.children[index].into_iter().enumerate() {
        let mut path = path.to_vec();
        let position = path.iter().position(|factor| factor.feature == split.feature).unwrap_or(path.len());
        if position == path.len() {
            path.push(Factor { feature: split.feature, unknown: 1.0, known: 1.0 });
        }
        path[position].unknown *= child.rows / node.rows;
        path[position].known *= f64::from(side == taken);
        descend(tree, links, child, row, &path, shares);
    }
}

/// The mean product of the factors, when first the number that are known is drawn, and then which.
fn mean_product<'a>(factors: impl Iterator<Item = &'a Factor>) -> f64 {
    let mut by_known = vec![1.0];
    for factor in factors {
        let seen = by_known.len();
        by_known.push(0.0);
        for known in (0..=seen).rev() {
            let as_known = if known == 0 { 0.0 } else { by_known[known - 1] * factor.known * known as f64 };
            by_known[known] =
                (as_known + by_known[known] * factor.unknown * (seen - known) as f64) / seen as f64;
        }
    }
    by_known.iter().sum::<f64>() / by_known.len() as f64
}
