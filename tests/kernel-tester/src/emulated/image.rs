//! The memory of one launch, laid out for a process that maps it at a known address.

use std::ffi::c_void;

use anyhow::{Context, Result, ensure};
use ferrocl_abi::frame::{BLOCK_MARGIN, Frame};
use ferrocl_abi::protocol::MemoryNeeds;
use ferrocl_abi::signature::KernelSignature;

use crate::job::{Argument, Launch, Range, ViewKind};

pub const ADDRESS: u64 = 0x20_0000_0000;
const LOCAL_ALIGNMENT: u64 = 128;

#[derive(Default)]
pub struct Image {
    pub bytes: Vec<u8>,
    /// Where the buffers are in `bytes`.
    pub buffers: Vec<std::ops::Range<usize>>,
}

/// The arguments of an entry, but for the first group.
pub type Call = [u64; 4];

extern "C" fn no_host(_: *const c_void, _: u32, _: *const u8) -> i64 {
    -1
}

impl Image {
    /// Every block gets the alignment and the margins that local and private ones need.
    fn add(&mut self, contents: &[u8]) -> u64 {
        let start = self.bytes.len().next_multiple_of(BLOCK_MARGIN) + BLOCK_MARGIN;
        self.bytes.resize(start, 0);
        self.bytes.extend(contents);
        self.bytes.extend([0; BLOCK_MARGIN]);
        ADDRESS + start as u64
    }

    pub fn add_zeros(&mut self, bytes: u64) -> u64 {
        self.add(&vec![0; bytes as usize])
    }

    /// `launch` has a local size.
    pub fn add_launch(
        &mut self,
        launch: &Launch,
        kernel: &KernelSignature,
        needs: MemoryNeeds,
        globals: u64,
    ) -> Result<Call> {
        ensure!(
            launch.arguments.len() == kernel.arguments.len(),
            "the number of arguments is wrong"
        );
        let mut values: Vec<Vec<u8>> = Vec::new();
        let mut block = vec![0; kernel.argument_bytes as usize];
        let mut local_bytes = kernel.local_bytes;
        for (given, declared) in launch.arguments.iter().zip(&kernel.arguments) {
            let value = match given {
                Argument::Value(bytes) => bytes.clone(),
                Argument::View { kind, owner, offset } => {
                    let start = u64::from_le_bytes(values[*owner][..].try_into()?);
                    let address = (start + *offset as u64).to_le_bytes();
                    match kind {
                        ViewKind::StoredAddress => self.add(&address).to_le_bytes().into(),
                        _ => address.into(),
                    }
                }
                Argument::Buffer(bytes) => {
                    let address = self.add(bytes);
                    let start = (address - ADDRESS) as usize;
                    self.buffers.push(start..start + bytes.len());
                    address.to_le_bytes().into()
                }
                Argument::Local(bytes) => {
                    let offset = local_bytes.next_multiple_of(LOCAL_ALIGNMENT);
                    local_bytes = offset + *bytes as u64;
                    offset.to_le_bytes().into()
                }
            };
            ensure!(value.len() == declared.size as usize, "`{}` has another size", declared.name);
            block[declared.offset as usize..][..value.len()].copy_from_slice(&value);
            values.push(value);
        }

        let range = &launch.range;
        let each = |size: fn(&_, usize) -> usize| [0, 1, 2].map(|d| size(range, d) as u64);
        let local_size = each(Range::local_size);
        let frame = Frame {
            global_size: each(Range::global_size),
            global_offset: each(Range::global_offset),
            local_size,
            group_count: each(Range::group_count),
            dimensions: range.global.len() as u64,
            arguments: self.add(&block) as *const u8,
            globals: globals as *mut u8,
            local_bytes,
            private_bytes: needs.private_bytes(local_size).context("too much private memory")?,
            // An address in this process: a kernel that prints crashes the launcher.
            host_call: no_host,
            ledger: std::ptr::null_mut(),
            host: std::ptr::null(),
        };
        // SAFETY: a frame is made of 64-bit words, with no padding.
        let bytes =
            unsafe { std::slice::from_raw_parts((&raw const frame).cast(), size_of::<Frame>()) };
        let groups = frame.group_count.iter().product();
        Ok([
            self.add(bytes),
            self.add_zeros(local_bytes),
            self.add_zeros(frame.private_bytes),
            groups,
        ])
    }
}
