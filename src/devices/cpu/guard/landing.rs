//! A call of kernel code that a signal handler can cut short.

use std::arch::asm;
use std::cell::Cell;
use std::ops::Range;

use ferrocl_abi::frame::{Entry, Frame};

/// The registers that the compiler does not let inline assembly clobber, and where to resume.
#[derive(Default)]
#[repr(C)]
pub struct Landing {
    stack: Cell<u64>,
    frame: Cell<u64>,
    base: Cell<u64>,
    /// Zero outside the call.
    resume: Cell<u64>,
}

impl Landing {
    /// Whether the thread is inside [`Self::call`].
    pub fn is_armed(&self) -> bool {
        self.resume.get() != 0
    }

    /// Calls `entry`, and returns when it does or when a handler has used [`Self::resume_in`].
    ///
    /// # Safety
    ///
    /// The arguments are as [`Entry`] asks.
    pub unsafe fn call(
        &self,
        entry: Entry,
        frame: &Frame,
        [local, private]: [*mut u8; 2],
        groups: Range<u64>,
    ) {
        // SAFETY: the caller vouches for the call. Each register is declared as clobbered, or is
        // kept by the callee and put back by `resume_in`.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            asm!(
                "mov [r12], rsp",
                "mov [r12 + 8], rbp",
                "mov [r12 + 16], rbx",
                "lea r13, [rip + 2f]",
                "mov [r12 + 24], r13",
                "call rax",
                "2: mov qword ptr [r12 + 24], 0",
                in("rax") entry, in("rdi") frame, in("rsi") local, in("rdx") private,
                in("rcx") groups.start, in("r8") groups.end, in("r12") self,
                out("r13") _, out("r14") _, out("r15") _,
                clobber_abi("C"),
            );
        }
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            asm!(
                "mov x21, sp",
                "stp x21, x29, [x20]",
                "adr x21, 2f",
                "stp x19, x21, [x20, 16]",
                "blr x5",
                "2: str xzr, [x20, 24]",
                in("x5") entry, in("x0") frame, in("x1") local, in("x2") private,
                in("x3") groups.start, in("x4") groups.end, in("x20") self,
                out("x21") _, out("x22") _, out("x23") _, out("x24") _, out("x25") _,
                out("x26") _, out("x27") _, out("x28") _,
                clobber_abi("C"),
            );
        }
    }

    /// Makes the interrupted thread go on after the call, and returns the stack pointer that it had.
    pub fn resume_in(&self, context: &mut libc::ucontext_t) -> usize {
        let (machine, own) =
            (&mut context.uc_mcontext, std::ptr::from_ref(self).expose_provenance() as u64);
        #[cfg(target_arch = "x86_64")]
        let interrupted = {
            let interrupted = machine.gregs[libc::REG_RSP as usize];
            for (register, value) in [
                (libc::REG_RSP, self.stack.get()),
                (libc::REG_RBP, self.frame.get()),
                (libc::REG_RBX, self.base.get()),
                (libc::REG_RIP, self.resume.get()),
                (libc::REG_R12, own),
            ] {
                machine.gregs[register as usize] = value as i64;
            }
            interrupted
        };
        #[cfg(target_arch = "aarch64")]
        let interrupted = {
            (machine.regs[29], machine.regs[19], machine.regs[20]) =
                (self.frame.get(), self.base.get(), own);
            machine.pc = self.resume.get();
            std::mem::replace(&mut machine.sp, self.stack.get())
        };
        interrupted as usize
    }
}
