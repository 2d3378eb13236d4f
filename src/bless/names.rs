//! Names captures. One that the old checks had keeps its name, so that a diff shows only what changed.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::outline::Section;
use super::pattern::{LINE_END, LINE_START, Piece, Style};

/// A check without its names and layout.
#[derive(Default)]
struct Shape {
    text: String,
    captures: Vec<usize>,
}

impl Shape {
    fn add_text(&mut self, text: &str) {
        let text = text.replace(LINE_START, "").replace(LINE_END, "");
        self.text.extend(text.split_whitespace());
    }

    fn add_capture(&mut self, capture: usize) {
        self.text.push('\0');
        self.captures.push(capture);
    }
}

/// The name of each capture of each section, given the patterns that their prefix had before.
pub fn choose(sections: &[&Section], old_patterns: &[String], style: &Style) -> Vec<Vec<String>> {
    let (old, old_names) = old_shapes(old_patterns);
    let new = new_shapes(sections);
    let mut partners = vec![None; new.len()];
    align(&keys(&old), &keys(&new), 0..old.len(), 0..new.len(), &mut partners);
    let mut first_line = 0;
    let named = sections.iter().map(|section| {
        let inherited = section.captures.iter().map(|capture| {
            let (line, mention) = capture.home;
            Some(old_names[*old[partners[first_line + line]?].captures.get(mention)?])
        });
        let names = complete(section, inherited, style);
        first_line += section.lines.len();
        names
    });
    named.collect()
}

/// Gives each capture that inherits no name the first free one of `STEM`, `STEM_2` and so on.
fn complete<'a>(
    section: &Section,
    inherited: impl Iterator<Item = Option<&'a str>>,
    style: &Style,
) -> Vec<String> {
    let mut taken = FxHashSet::default();
    let mut claim = |name: &str| !style.is_reserved(name) && taken.insert(name.to_owned());
    let kept: Vec<_> = inherited.map(|name| name.filter(|name| claim(name))).collect();
    let mut counts = FxHashMap::<&str, usize>::default();
    let named = kept.into_iter().zip(&section.captures).map(|(kept, capture)| {
        let (stem, mut name) = (&capture.stem, kept.map(str::to_owned));
        let count = counts.entry(stem).or_default();
        while name.is_none() {
            *count += 1;
            let next = if *count == 1 { stem.clone() } else { format!("{stem}_{count}") };
            name = claim(&next).then_some(next);
        }
        name.unwrap_or_default()
    });
    named.collect()
}

fn new_shapes(sections: &[&Section]) -> Vec<Shape> {
    let (mut shapes, mut first_capture) = (Vec::new(), 0);
    for section in sections {
        for line in &section.lines {
            let mut shape = Shape::default();
            for piece in &line.pieces {
                match piece {
                    Piece::Text(text) => shape.add_text(text),
                    Piece::Capture(capture) => shape.add_capture(first_capture + capture),
                }
            }
            shapes.push(shape);
        }
        first_capture += section.captures.len();
    }
    shapes
}

/// The shapes of `patterns`, and the name of each of their captures.
fn old_shapes(patterns: &[String]) -> (Vec<Shape>, Vec<&str>) {
    let (mut names, mut latest) = (Vec::new(), FxHashMap::default());
    let shapes = patterns.iter().map(|pattern| {
        let (mut shape, mut rest) = (Shape::default(), pattern.as_str());
        while let Some((before, name, defines, after)) = next_variable(rest) {
            if defines || !latest.contains_key(name) {
                latest.insert(name, names.len());
                names.push(name);
            }
            shape.add_text(before);
            shape.add_capture(latest[name]);
            rest = after;
        }
        shape.add_text(rest);
        shape
    });
    (shapes.collect(), names)
}

/// The text before the first `[[NAME]]` or `[[NAME:regex]]`, the name, which form it is, and the rest.
fn next_variable(pattern: &str) -> Option<(&str, &str, bool, &str)> {
    pattern.match_indices('[').find_map(|(at, _)| {
        let (inside, after) = pattern[at..].strip_prefix("[[")?.split_once("]]")?;
        let name = inside.split(':').next()?;
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then_some((&pattern[..at], name, name.len() < inside.len(), after))
    })
}

/// What lines are compared by, the most telling first: the text with that of the lines that
/// define its operands and use its results, the text with that of its users, and the text alone.
fn keys(shapes: &[Shape]) -> [Vec<u64>; 3] {
    let texts: Vec<u64> = shapes.iter().map(|shape| FxBuildHasher.hash_one(&shape.text)).collect();
    let (mut with_users, mut operands) = (texts.clone(), vec![0; shapes.len()]);
    let mut first_lines = FxHashMap::default();
    for (line, shape) in shapes.iter().enumerate() {
        for (position, capture) in shape.captures.iter().enumerate() {
            let first = *first_lines.entry(capture).or_insert(line);
            operands[line] = FxBuildHasher.hash_one((operands[line], texts[first]));
            with_users[first] = FxBuildHasher.hash_one((with_users[first], texts[line], position));
        }
    }
    let with_both = with_users.iter().zip(operands).map(|pair| FxBuildHasher.hash_one(pair));
    [with_both.collect(), with_users, texts]
}

/// Pairs the lines that agree in the first key, and tries the further keys on those between.
fn align(
    old_keys: &[Vec<u64>],
    new_keys: &[Vec<u64>],
    old: Range<usize>,
    new: Range<usize>,
    partners: &mut [Option<usize>],
) {
    let ([old_key, old_rest @ ..], [new_key, new_rest @ ..]) = (old_keys, new_keys) else { return };
    let shift = |range: Range<usize>, by: usize| range.start + by..range.end + by;
    for step in capture_diff_slices(Algorithm::Myers, &old_key[old.clone()], &new_key[new.clone()])
    {
        let (tag, old_lines, new_lines) = step.as_tag_tuple();
        let (old_lines, new_lines) = (shift(old_lines, old.start), shift(new_lines, new.start));
        match tag {
            DiffTag::Equal => new_lines.zip(old_lines).for_each(|(n, o)| partners[n] = Some(o)),
            DiffTag::Replace => align(old_rest, new_rest, old_lines, new_lines, partners),
            DiffTag::Insert | DiffTag::Delete => {}
        }
    }
}
