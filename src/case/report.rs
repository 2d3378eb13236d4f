//! The results of a run, as JSON and for reading.

use std::fmt;

use serde::Serialize;

use super::Buffer;
use crate::diag::plural;

const WORDS_PER_ROW: usize = 8;

/// What a run left behind. `Display` prints it for reading.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    pub buffers: Vec<Buffer>,
    /// Machine instructions issued, summed over waves; absent for NIR.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executed_instructions: Option<u64>,
}

impl Report {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a report has only string keys") + "\n"
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.buffers.iter().try_for_each(|buffer| buffer.fmt(out))?;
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
        let rows: Vec<&[String]> = cells.chunks(WORDS_PER_ROW).collect();
        let repeats = |row: usize| row > 0 && row + 1 < rows.len() && rows[row] == rows[row - 1];
        for (number, row) in rows.iter().enumerate() {
            if !repeats(number) {
                write!(out, "  {:index_width$}:", number * WORDS_PER_ROW)?;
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
