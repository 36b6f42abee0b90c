//! The driver and its kernels round to nearest, keep denormals and trap on nothing, whatever the
//! application has set.
//!
//! Every way into the driver sets these modes: the shim of the entry points, and the return from
//! each call to the application. The driver's threads inherit them from the call that starts them.

use std::arch::asm;

/// While this lives the thread has the default modes. Then it gets its own back.
pub struct DefaultFloats(Option<State>);

impl DefaultFloats {
    /// Sets the default modes. If the thread has them already, as is usual, nothing is written
    /// then or later, and exception flags stay raised, as after any function of the C library.
    #[inline]
    pub fn enter() -> Self {
        let saved = State::read();
        if saved.has_default_modes() {
            return Self(None);
        }
        State::DEFAULT.write();
        Self(Some(saved))
    }

    /// Sets the default modes for code that may raise exception flags or change the modes. Both
    /// are put back afterwards.
    #[inline]
    pub fn isolate() -> Self {
        let saved = State::read();
        if !saved.has_default_modes() {
            State::DEFAULT.write();
        }
        Self(Some(saved))
    }
}

impl Drop for DefaultFloats {
    #[inline]
    fn drop(&mut self) {
        if let Some(saved) = &self.0 {
            saved.write();
        }
    }
}

/// While this lives the thread flushes denormal operands and results to zero, for a kernel that allows it.
pub struct FlushedDenormals(State);

impl FlushedDenormals {
    /// Sets the default modes, but for flushing.
    pub fn enter() -> Self {
        let saved = State::read();
        State::FLUSHING.write();
        Self(saved)
    }
}

impl Drop for FlushedDenormals {
    fn drop(&mut self) {
        self.0.write();
    }
}

#[cfg(target_arch = "x86_64")]
struct State {
    mxcsr: u32,
    /// No code of the driver uses the x87, but glibc's `printf` takes its rounding mode from here.
    x87_control: u16,
}

#[cfg(target_arch = "x86_64")]
impl State {
    const DEFAULT: Self = Self { mxcsr: 0x1f80, x87_control: 0x37f };
    /// With the bits FTZ and DAZ.
    const FLUSHING: Self = Self { mxcsr: 0x9fc0, ..Self::DEFAULT };
    const EXCEPTION_FLAGS: u32 = 0x3f;

    #[inline]
    fn has_default_modes(&self) -> bool {
        self.mxcsr & !Self::EXCEPTION_FLAGS == Self::DEFAULT.mxcsr
            && self.x87_control == Self::DEFAULT.x87_control
    }

    #[inline]
    fn read() -> Self {
        let mut mxcsr = 0;
        // SAFETY: stores four bytes to `mxcsr`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mxcsr, options(nostack)) };
        Self { mxcsr, x87_control: Self::read_x87_control() }
    }

    #[inline]
    fn read_x87_control() -> u16 {
        let mut control = 0;
        // SAFETY: stores two bytes to `control`.
        unsafe { asm!("fnstcw [{}]", in(reg) &raw mut control, options(nostack)) };
        control
    }

    #[inline]
    fn write(&self) {
        // SAFETY: the value is the default, or what this thread had before.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &self.mxcsr, options(nostack)) };
        if Self::read_x87_control() != self.x87_control {
            self.write_x87_control();
        }
    }

    /// `fldcw` would deliver an exception that the application has pending. `fnstenv` does not,
    /// and masks it until the application's control word is back.
    #[cold]
    fn write_x87_control(&self) {
        let mut environment = [0u16; 14];
        // SAFETY: stores 28 bytes to `environment`, and loads them with another control word.
        unsafe {
            asm!("fnstenv [{}]", in(reg) &raw mut environment, options(nostack));
            environment[0] = self.x87_control;
            asm!("fldenv [{}]", in(reg) &environment, options(nostack));
        }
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
    /// With the bit FZ.
    const FLUSHING: Self = Self { control: 1 << 24, status: 0 };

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
