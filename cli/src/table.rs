//! Tables of text for a terminal.

use std::fmt;

/// Longer cells, such as the names of C++ kernels, lose their middle.
const WIDEST_CELL: usize = 56;

/// Rows of cells. The first column is aligned to the left, and the others to the right.
#[derive(Default)]
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn add(&mut self, label: impl Into<String>, cells: impl IntoIterator<Item = String>) {
        self.0.push([label.into()].into_iter().chain(cells).map(|it| shortened(&it)).collect());
    }
}

fn shortened(cell: &str) -> String {
    let characters: Vec<char> = cell.chars().collect();
    if characters.len() <= WIDEST_CELL {
        return cell.into();
    }
    let (head, tail) =
        (&characters[..WIDEST_CELL / 2], &characters[characters.len() - WIDEST_CELL / 2 + 1..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = |column: usize| {
            self.0
                .iter()
                .filter_map(|row| Some(row.get(column)?.chars().count()))
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<_> =
            (0..self.0.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
        for row in &self.0 {
            let cells =
                row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| match column {
                    0 => format!("{cell:width$}"),
                    _ => format!("  {cell:>width$}"),
                });
            writeln!(f, "{}", cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}
