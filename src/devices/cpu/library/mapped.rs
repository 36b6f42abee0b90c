//! Loads an object without the system's loader.
//!
//! That is little work, since a kernel has no initializers, no thread-local storage and no writable
//! data, and imports only [`IMPORTS`].

use std::error::Error;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::ptr;

use ferrocl_abi::frame::IMPORTS;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{
    NativeEndian, Object, ObjectSymbol, Relocation, RelocationFlags, RelocationTarget, elf,
};

type Elf<'a> = ElfFile64<'a, NativeEndian>;
type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// The functions of [`IMPORTS`], in its order.
const IMPORTED: [*const (); IMPORTS.len()] =
    [libc::memcpy as *const (), libc::memmove as *const (), libc::memset as *const ()];

/// The machine, and the relocations that store an address: a symbol's or the object's own, plus
/// an addend.
const MACHINE: (u16, [u32; 4]) = if cfg!(target_arch = "aarch64") {
    use elf::*;
    (EM_AARCH64, [R_AARCH64_RELATIVE, R_AARCH64_ABS64, R_AARCH64_GLOB_DAT, R_AARCH64_JUMP_SLOT])
} else {
    use elf::*;
    (EM_X86_64, [R_X86_64_RELATIVE, R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT])
};

/// The pages of an object.
pub struct Mapped {
    base: usize,
    bytes: usize,
}

struct Segment<'a> {
    /// Relative to the object's base.
    addresses: Range<usize>,
    contents: &'a [u8],
    file_offset: usize,
    is_code: bool,
}

impl Mapped {
    /// Maps `object`, with its code from `copy` if that can be mapped. Also returns the address of
    /// `symbol`.
    pub fn new(object: &[u8], copy: Option<&Path>, symbol: &str) -> io::Result<(Self, usize)> {
        Self::load(object, copy, symbol).map_err(io::Error::other)
    }

    fn load(object: &[u8], copy: Option<&Path>, symbol: &str) -> Result<(Self, usize)> {
        let elf = Elf::parse(object)?;
        if elf.elf_header().e_machine.get(NativeEndian) != MACHINE.0 {
            return Err("it is for another architecture".into());
        }
        let segments = segments(&elf).ok_or("a segment is out of bounds")?;
        let mut mapped =
            Self::reserve(segments.iter().map(|it| it.addresses.end).max().unwrap_or(0))?;
        for segment in &segments {
            mapped.write(segment.addresses.start, segment.contents)?;
        }
        for (place, relocation) in elf.dynamic_relocations().into_iter().flatten() {
            let address = mapped.resolve(&elf, &relocation)?;
            mapped.write(place as usize, &address.to_ne_bytes())?;
        }
        mapped.protect(0..mapped.bytes, libc::PROT_READ)?;
        let copy = copy.and_then(|path| File::open(path).ok());
        for segment in segments.iter().filter(|segment| segment.is_code) {
            if !copy.as_ref().is_some_and(|file| mapped.map_code(segment, file)) {
                mapped.protect(segment.addresses.clone(), libc::PROT_READ | libc::PROT_EXEC)?;
            }
        }
        let entry = elf.dynamic_symbols().find(|it| it.is_definition() && it.name() == Ok(symbol));
        let offset = entry.ok_or_else(|| format!("it has no symbol `{symbol}`"))?.address();
        let address = mapped.base.wrapping_add(offset as usize);
        Ok((mapped, address))
    }

    fn reserve(bytes: usize) -> io::Result<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: the system chooses the address.
        match unsafe { libc::mmap(ptr::null_mut(), bytes, access, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            base => Ok(Self { base: base.expose_provenance(), bytes }),
        }
    }

    /// Only before [`Self::protect`].
    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: the pages are this value's own, and still writable.
        let image = unsafe { std::slice::from_raw_parts_mut(self.at(0).cast::<u8>(), self.bytes) };
        let place = image.get_mut(offset..).and_then(|rest| rest.get_mut(..bytes.len()));
        place.ok_or("an address is out of bounds")?.copy_from_slice(bytes);
        Ok(())
    }

    /// The address that a relocation stores.
    fn resolve(&self, elf: &Elf, relocation: &Relocation) -> Result<usize> {
        let flags = relocation.flags();
        if !matches!(flags, RelocationFlags::Elf { r_type } if MACHINE.1.contains(&r_type)) {
            return Err(format!("it has a relocation of an unknown kind, {flags:?}").into());
        }
        let target = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = elf.dynamic_symbols().find(|symbol| symbol.index() == index);
                let symbol = symbol.ok_or("a relocation has no symbol")?;
                if symbol.is_undefined() {
                    let name = symbol.name()?;
                    let import = IMPORTS.iter().position(|import| *import == name);
                    IMPORTED[import.ok_or_else(|| format!("it imports `{name}`"))?].addr()
                } else {
                    self.base.wrapping_add(symbol.address() as usize)
                }
            }
            _ => self.base,
        };
        Ok(target.wrapping_add_signed(relocation.addend() as isize))
    }

    fn protect(&self, range: Range<usize>, access: libc::c_int) -> io::Result<()> {
        let start = range.start - range.start % page_bytes();
        // SAFETY: the pages are this value's own.
        match unsafe { libc::mprotect(self.at(start), range.end - start, access) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Replaces a segment by the same bytes in a file, by which perf names its functions. Returns
    /// false if the file may not be executed.
    fn map_code(&self, segment: &Segment, file: &File) -> bool {
        let lead = segment.addresses.start % page_bytes();
        let Some(offset) = segment.file_offset.checked_sub(lead) else { return false };
        let (start, bytes) = (segment.addresses.start - lead, lead + segment.addresses.len());
        let access = libc::PROT_READ | libc::PROT_EXEC;
        let (flags, file) = (libc::MAP_PRIVATE | libc::MAP_FIXED, file.as_raw_fd());
        // SAFETY: the pages that are replaced are this value's own.
        let mapped = unsafe { libc::mmap(self.at(start), bytes, access, flags, file, offset as _) };
        mapped != libc::MAP_FAILED
    }

    fn at(&self, offset: usize) -> *mut libc::c_void {
        ptr::with_exposed_provenance_mut(self.base + offset)
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: the pages are this value's own, and whoever runs the code holds it.
        unsafe { libc::munmap(self.at(0), self.bytes) };
    }
}

/// The segments to load, or none if one lies outside the file or the address space.
fn segments<'a>(elf: &Elf<'a>) -> Option<Vec<Segment<'a>>> {
    let headers = elf.elf_program_headers().iter();
    let segment = |header: &'a elf::ProgramHeader64<NativeEndian>| {
        let start = header.p_vaddr(NativeEndian) as usize;
        Some(Segment {
            addresses: start..start.checked_add(header.p_memsz(NativeEndian) as usize)?,
            contents: header.data(NativeEndian, elf.data()).ok()?,
            file_offset: header.p_offset(NativeEndian) as usize,
            is_code: header.p_flags(NativeEndian) & elf::PF_X != 0,
        })
    };
    headers.filter(|header| header.p_type(NativeEndian) == elf::PT_LOAD).map(segment).collect()
}

fn page_bytes() -> usize {
    // SAFETY: the query has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
