//! Global and local memory, which remembers who touched each element in order to find races.

use std::collections::BTreeMap;

use super::Undefined;
use crate::number::Number;
use crate::random::tree::{Atomic, Kernel, Space};

/// For each array. Only the entries of buffers mean anything.
pub type Results = Vec<BufferResult>;

pub struct BufferResult {
    pub length: usize,
    pub changed: Option<Vec<Number>>,
}

/// Two touches by different work-items need a barrier between them unless they are of one kind,
/// and that kind is not `Write`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    Atomic(Atomic),
}

/// All touches of one kind to one element.
struct History {
    touch: Touch,
    first_group: usize,
    /// The barrier interval of the latest ones, and who made them if that was one work-item.
    interval: usize,
    only_item: Option<usize>,
}

struct Cell {
    value: Option<Number>,
    histories: Vec<History>,
}

pub struct Memory<'a> {
    kernel: &'a Kernel,
    cells: Vec<BTreeMap<usize, Cell>>,
    lengths: Vec<usize>,
    group: usize,
    local_interval: usize,
    global_interval: usize,
}

impl<'a> Memory<'a> {
    pub fn new(kernel: &'a Kernel) -> Self {
        let cells = kernel.arrays.iter().map(|_| BTreeMap::new()).collect();
        let mut lengths = vec![1; kernel.arrays.len()];
        for (owner, offset) in (0..kernel.arrays.len()).map(|array| kernel.storage(array)) {
            lengths[owner] = lengths[owner].max(offset + 1);
        }
        Self { kernel, cells, lengths, group: 0, local_interval: 0, global_interval: 0 }
    }

    pub fn start_group(&mut self) {
        self.group += 1;
        for (cells, array) in self.cells.iter_mut().zip(&self.kernel.arrays) {
            if array.space == Space::Local {
                cells.clear();
            }
        }
    }

    pub fn barrier(&mut self, orders_global: bool) {
        self.local_interval += 1;
        self.global_interval += usize::from(orders_global);
    }

    /// Makes sure that the array has `length` elements.
    pub fn reach(&mut self, array: usize, length: i128) -> Result<usize, Undefined> {
        let length =
            usize::try_from(length).ok().filter(|&n| n <= self.kernel.arrays[array].length);
        let length = length.ok_or(Undefined::OutOfBounds)?;
        self.lengths[array] = self.lengths[array].max(length);
        Ok(length)
    }

    pub fn touch(
        &mut self,
        array: usize,
        index: usize,
        touch: Touch,
        item: usize,
    ) -> Result<&mut Option<Number>, Undefined> {
        let declared = &self.kernel.arrays[array];
        let is_local = declared.space == Space::Local;
        let interval = if is_local { self.local_interval } else { self.global_interval };
        let cell = self.cells[array].entry(index).or_insert_with(|| Cell {
            value: (!is_local).then(|| declared.initial(index)),
            histories: Vec::new(),
        });
        for past in
            cell.histories.iter().filter(|past| past.touch != touch || touch == Touch::Write)
        {
            if past.first_group != self.group
                || (past.interval == interval && past.only_item != Some(item))
            {
                return Err(Undefined::Race);
            }
        }
        match cell.histories.iter_mut().find(|past| past.touch == touch) {
            Some(past) if past.interval == interval => {
                past.only_item = past.only_item.filter(|&i| i == item)
            }
            Some(past) => (past.interval, past.only_item) = (interval, Some(item)),
            None => cell.histories.push(History {
                touch,
                first_group: self.group,
                interval,
                only_item: Some(item),
            }),
        }
        Ok(&mut cell.value)
    }

    pub fn results(&self) -> Results {
        let arrays = self.kernel.arrays.iter().zip(&self.cells).zip(&self.lengths);
        let results = arrays.map(|((array, cells), &length)| {
            let value = |index| {
                cells
                    .get(&index)
                    .and_then(|cell| cell.value)
                    .unwrap_or_else(|| array.initial(index))
            };
            let is_changed = array.is_buffer()
                && cells.keys().any(|&i| !value(i).is_identical(array.initial(i)));
            BufferResult { length, changed: is_changed.then(|| (0..length).map(value).collect()) }
        });
        results.collect()
    }
}
