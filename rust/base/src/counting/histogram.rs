//! Counting row by row: into a table of all cells, or for wide families into the cells seen.

use rustc_hash::FxHashMap;

use super::DiscreteTable;
use crate::vectorized;

const STRETCH: usize = 1024;

#[derive(Default)]
pub(super) struct Scratch {
    cell_of_row: Vec<u32>,
    /// All zero between counts.
    table: Vec<u32>,
    keys: Vec<u64>,
    renumbered: FxHashMap<u64, u32>,
}

/// Appends the counts that are not zero, using a table with a place for each of `cells`.
pub(super) fn count_dense(
    data: &DiscreteTable,
    columns: &[u32],
    cells: usize,
    scratch: &mut Scratch,
    counts: &mut Vec<u32>,
) {
    let Scratch { cell_of_row, table, .. } = scratch;
    if cells <= data.rows {
        counts.resize(cells, 0);
        cell_of_row.resize(STRETCH, 0);
        for start in (0..data.rows).step_by(STRETCH) {
            let cell_of_row = &mut cell_of_row[..(data.rows - start).min(STRETCH)];
            number_cells(data, columns, start, cell_of_row);
            for &cell in &*cell_of_row {
                counts[cell as usize] += 1;
            }
        }
    } else {
        // Most cells are empty, so the rows lead back to the others faster than a scan does.
        table.resize(table.len().max(cells), 0);
        cell_of_row.resize(data.rows, 0);
        number_cells(data, columns, 0, cell_of_row);
        for &cell in &*cell_of_row {
            table[cell as usize] += 1;
        }
        counts.extend(cell_of_row.iter().map(|&cell| std::mem::take(&mut table[cell as usize])));
    }
    super::drop_zeros(counts);
}

fn number_cells(data: &DiscreteTable, columns: &[u32], first_row: usize, cells: &mut [u32]) {
    cells.fill(0);
    vectorized!(for &column in columns {
        let levels = data.levels[column as usize] as u32;
        for (cell, &code) in cells.iter_mut().zip(&data.column(column)[first_row..]) {
            *cell = *cell * levels + u32::from(code);
        }
    });
}

/// Appends the count of each cell seen, in time and memory that do not depend on the unseen ones.
pub(super) fn count_sparse(
    data: &DiscreteTable,
    columns: &[u32],
    scratch: &mut Scratch,
    counts: &mut Vec<u32>,
) {
    let Scratch { keys, renumbered, .. } = scratch;
    keys.clear();
    keys.resize(data.rows, 0);
    let mut span = 1u64;
    for &column in columns {
        let levels = data.levels[column as usize] as u64;
        if span.checked_mul(levels).is_none() {
            span = renumber(keys, renumbered) as u64;
        }
        span *= levels;
        vectorized!(for (key, &code) in keys.iter_mut().zip(data.column(column)) {
            *key = *key * levels + u64::from(code);
        });
    }
    counts.resize(renumber(keys, renumbered), 0);
    for &key in &*keys {
        counts[key as usize] += 1;
    }
}

/// Replaces each key by its rank of first appearance, and returns the number of distinct keys.
fn renumber(keys: &mut [u64], renumbered: &mut FxHashMap<u64, u32>) -> usize {
    renumbered.clear();
    for key in keys {
        let fresh = renumbered.len() as u32;
        *key = u64::from(*renumbered.entry(*key).or_insert(fresh));
    }
    renumbered.len()
}
