//! A binary form of a model's trees, for keeping long fits that may be wanted again.
//!
//! After [`MAGIC`], each tree is its number of splits (a byte), its splits, and its leaves, little-endian.

use crate::models::booster::model::{Missing, Model, Split, Tree};

const MAGIC: &[u8; 8] = b"rtmlbst1";

pub fn write(model: &Model) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    for tree in &model.trees {
        bytes.push(tree.splits.len() as u8);
        for split in &tree.splits {
            bytes.extend([split.leaf, split.missing as u8]);
            bytes.extend((split.feature as u32).to_le_bytes());
            bytes.extend(split.threshold.to_le_bytes());
            bytes.extend(split.gain.to_le_bytes());
        }
        for (value, rows) in tree.values.iter().zip(&tree.rows) {
            bytes.extend(value.to_le_bytes());
            bytes.extend(rows.to_le_bytes());
        }
    }
    bytes
}

pub fn read(bytes: &[u8], names: &[String]) -> Option<Model> {
    let mut rest = bytes.strip_prefix(MAGIC)?;
    let mut trees = Vec::new();
    while let Some([count]) = take(&mut rest) {
        let leaves = usize::from(count) + 1;
        let (splits, values, rows) =
            (Vec::with_capacity(leaves), Vec::with_capacity(leaves), Vec::with_capacity(leaves));
        let mut tree = Tree { splits, values, rows };
        for index in 0..count {
            let [leaf, missing] = take(&mut rest)?;
            let feature = u32::from_le_bytes(take(&mut rest)?) as usize;
            tree.splits.push(Split {
                leaf: (leaf <= index).then_some(leaf)?,
                feature: (feature < names.len()).then_some(feature)?,
                missing: *[Missing::AsZero, Missing::Left, Missing::Right].get(usize::from(missing))?,
                threshold: f64::from_le_bytes(take(&mut rest)?),
                gain: f32::from_le_bytes(take(&mut rest)?),
            });
        }
        for _ in 0..leaves {
            tree.values.push(f64::from_le_bytes(take(&mut rest)?));
            tree.rows.push(u32::from_le_bytes(take(&mut rest)?));
        }
        trees.push(tree);
    }
    (!trees.is_empty()).then(|| Model { names: names.to_vec(), trees })
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, after) = rest.split_first_chunk()?;
    *rest = after;
    Some(*taken)
}
