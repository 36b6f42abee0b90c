//! Kernels round to nearest, keep denormals and trap on nothing, whatever the application has set.

use std::arch::asm;

/// While this lives the thread has the kernels' environment. Then it gets its own back, with the
/// exception flags as they were.
pub struct KernelFloats(State);

impl KernelFloats {
    pub fn enter() -> Self {
        let saved = State::read();
        if !saved.has_default_modes() {
            State::DEFAULT.write();
        }
        Self(saved)
    }
}

impl Drop for KernelFloats {
    fn drop(&mut self) {
        self.0.write();
    }
}

/// `MXCSR`.
#[cfg(target_arch = "x86_64")]
struct State(u32);

#[cfg(target_arch = "x86_64")]
impl State {
    const DEFAULT: Self = Self(0x1f80);
    const EXCEPTION_FLAGS: u32 = 0x3f;

    fn has_default_modes(&self) -> bool {
        self.0 & !Self::EXCEPTION_FLAGS == Self::DEFAULT.0
    }

    fn read() -> Self {
        let mut bits = 0;
        // SAFETY: stores four bytes to `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack)) };
        Self(bits)
    }

    fn write(&self) {
        // SAFETY: the value is the default, or what this thread had before.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
struct State {
    control: u64,
    status: u64,
}

#[cfg(target_arch = "aarch64")]
impl State {
    const DEFAULT: Self = Self { control: 0, status: 0 };

    fn has_default_modes(&self) -> bool {
        self.control == Self::DEFAULT.control
    }

    fn read() -> Self {
        let (control, status);
        // SAFETY: only reads two registers.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status) };
        Self { control, status }
    }

    fn write(&self) {
        // SAFETY: the values are the defaults, or what this thread had before.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) self.control, in(reg) self.status) };
    }
}
