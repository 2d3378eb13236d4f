//! The results of a run, as JSON and for reading.

use std::fmt;

use serde::Serialize;

use super::{Buffer, Data, Resource, WORDS_PER_ROW};
use crate::diag::plural;
use crate::num::{float_to_f64, sign_extend};
use crate::ops::Stage;

const WORDS_PER_LINE: usize = 8;

/// What a run left behind. `Display` prints it for reading.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    pub buffers: Vec<Buffer>,
    /// Machine instructions issued, summed over waves; absent for NIR.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed_instructions: Option<u64>,
    /// What was written to any other memory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub data: Vec<Data>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    /// The fragments that were discarded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub discarded: Vec<u64>,
    /// Decides what locations are called.
    #[serde(skip)]
    pub stage: Stage,
}

/// An effect that is not a store, such as an emitted vertex or a traced ray.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Event {
    pub invocation: u64,
    pub name: String,
    pub arguments: Vec<u32>,
    /// The outputs of an emitted vertex.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Data>,
}

impl Report {
    /// A word of one of the case's buffers, or one that was written elsewhere.
    pub fn word(&self, name: &Resource, index: u64) -> Option<u32> {
        let buffer = self.buffers.iter().find(|it| Resource::buffer(it.set, it.binding) == *name);
        let in_run = |data: &Data| data.words.get(index.checked_sub(data.start)? as usize).copied();
        match buffer {
            Some(buffer) => buffer.words.get(index as usize).copied(),
            None => self.data.iter().filter(|data| data.name == *name).find_map(in_run),
        }
    }

    /// Rows of four words after their number for an output, and else of eight after their index.
    fn write_data(&self, out: &mut fmt::Formatter, runs: &[Data], indent: &str) -> fmt::Result {
        let name = &runs[0].name;
        let is_output = matches!(name, Resource::Output(_));
        let width = if is_output { WORDS_PER_ROW } else { WORDS_PER_LINE as u64 };
        let words: Vec<(u64, u32)> = runs.iter().flat_map(Data::indexed).collect();
        let show = notation(&words.iter().map(|&(_, word)| word).collect::<Vec<_>>());
        write!(out, "{indent}{}:", name.describe(self.stage))?;
        for row in words.chunk_by(|a, b| a.0 / width == b.0 / width) {
            let first = if is_output { row[0].0 / width * width } else { row[0].0 };
            if indent.is_empty() {
                write!(out, "\n  {}:", if is_output { first / width } else { first })?;
            }
            for index in first..=row[row.len() - 1].0 {
                let word = row.iter().find(|it| it.0 == index);
                write!(out, " {}", word.map_or("_".to_owned(), |&(_, word)| show(word)))?;
            }
        }
        writeln!(out)
    }

    fn write_all_data(&self, out: &mut fmt::Formatter, data: &[Data], indent: &str) -> fmt::Result {
        data.chunk_by(|a, b| a.name == b.name)
            .try_for_each(|runs| self.write_data(out, runs, indent))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report has only string keys") + "\n"
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.buffers.iter().try_for_each(|buffer| buffer.fmt(out))?;
        self.write_all_data(out, &self.data, "")?;
        for event in &self.events {
            write!(out, "invocation {}: {}", event.invocation, event.name)?;
            event
                .arguments
                .iter()
                .try_for_each(|&word| write!(out, " {}", notation(&[word])(word)))?;
            writeln!(out)?;
            self.write_all_data(out, &event.outputs, "  ")?;
        }
        self.discarded.iter().try_for_each(|row| writeln!(out, "invocation {row}: discarded"))?;
        match self.executed_instructions {
            Some(count) => writeln!(out, "executed instructions: {count}"),
            None => Ok(()),
        }
    }
}

/// Rows of words after their index, with `*` for rows that repeat the one above, as `hexdump` does.
impl fmt::Display for Buffer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let size = plural(self.words.len(), "word");
        writeln!(out, "set {}, binding {}: {size}", self.set, self.binding)?;
        let show = notation(&self.words);
        let cells: Vec<String> = self.words.iter().map(|&word| show(word)).collect();
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        let index_width = self.words.len().to_string().len();
        let rows: Vec<&[String]> = cells.chunks(WORDS_PER_LINE).collect();
        let repeats = |row: usize| row > 0 && row + 1 < rows.len() && rows[row] == rows[row - 1];
        for (number, row) in rows.iter().enumerate() {
            if !repeats(number) {
                write!(out, "  {:index_width$}:", number * WORDS_PER_LINE)?;
                row.iter().try_for_each(|cell| write!(out, " {cell:>width$}"))?;
                writeln!(out)?;
            } else if !repeats(number - 1) {
                writeln!(out, "  *")?;
            }
        }
        Ok(())
    }
}

/// Buffers have no type, so pick the one notation that suits every word.
fn notation(words: &[u32]) -> fn(u32) -> String {
    let is_small_integer = |&word: &u32| (word as i32).unsigned_abs() < 1 << 23;
    let is_everyday_float = |&word: &u32| {
        let magnitude = f32::from_bits(word).abs();
        magnitude == 0.0 || (1e-12..1e12).contains(&magnitude)
    };
    if words.iter().all(is_small_integer) {
        |word| (word as i32).to_string()
    } else if words.iter().all(is_everyday_float) {
        |word| format!("{:?}", f32::from_bits(word))
    } else {
        |word| format!("{word:#010x}")
    }
}

/// The bits of a value, and the integer or float that they most likely are.
pub fn show_word(value: u64, bits: u8) -> String {
    let (integer, digits) = (sign_extend(value, bits), usize::from(bits / 4) + 2);
    match bits {
        1 => (value != 0).to_string(),
        16.. if integer.unsigned_abs() >> (bits - bits / 4) != 0 => match float_to_f64(value, bits)
        {
            float if bits == 64 => format!("{value:#0digits$x} ({float:?})"),
            float => format!("{value:#0digits$x} ({:?})", float as f32),
        },
        _ => format!("{value:#0digits$x} ({integer})"),
    }
}
