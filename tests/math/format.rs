//! The three floating-point types. The host holds a value of any of them as an `f64`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Float,
    Double,
    Half,
}

/// `x * 2^n`, exact unless that is out of range.
pub fn scale(x: f64, n: i32) -> f64 {
    let power = |n: i32| f64::from_bits(((n + 1023) as u64) << 52);
    let n = n.clamp(-3000, 3000);
    x * power(n / 3) * power(n / 3) * power(n - n / 3 * 2)
}

/// The `e` for which `2^e <= |x| < 2^(e+1)`, for a finite `x` other than 0.
pub fn exponent(x: f64) -> i32 {
    let bits = x.abs().to_bits();
    if x.is_subnormal() { bits.ilog2() as i32 - 1074 } else { (bits >> 52) as i32 - 1023 }
}

impl Format {
    pub const ALL: [Self; 3] = [Self::Float, Self::Double, Self::Half];

    pub fn name(self) -> &'static str {
        ["float", "double", "half"][self as usize]
    }

    pub fn digits(self) -> i32 {
        [24, 53, 11][self as usize]
    }

    pub fn max_exponent(self) -> i32 {
        [127, 1023, 15][self as usize]
    }

    pub fn smallest(self) -> f64 {
        scale(1.0, self.ulp_exponent(i32::MIN))
    }

    pub fn smallest_normal(self) -> f64 {
        scale(1.0, 1 - self.max_exponent())
    }

    pub fn largest(self) -> f64 {
        scale(2.0 - scale(1.0, 1 - self.digits()), self.max_exponent())
    }

    /// The exponent of the last digit of numbers that have this exponent.
    pub fn ulp_exponent(self, exponent: i32) -> i32 {
        exponent.max(1 - self.max_exponent()) + 1 - self.digits()
    }

    pub fn round(self, x: f64) -> f64 {
        if x == 0.0 || !x.is_finite() {
            return x;
        }
        let ulp = self.ulp_exponent(exponent(x));
        let rounded = scale(scale(x, -ulp).round_ties_even(), ulp);
        if rounded.abs() > self.largest() { f64::INFINITY.copysign(x) } else { rounded }
    }

    pub fn next_up(self, x: f64) -> f64 {
        // Just above a negative power of two, numbers are twice as dense.
        let inward = if x < 0.0 { x.next_up() } else { x };
        match x {
            0.0 => self.smallest(),
            f64::NEG_INFINITY => -self.largest(),
            _ if !x.is_finite() => x,
            _ if x == -self.smallest() => -0.0,
            _ => self.round(x + scale(1.0, self.ulp_exponent(exponent(inward)))),
        }
    }

    pub fn next_down(self, x: f64) -> f64 {
        -self.next_up(-x)
    }
}
