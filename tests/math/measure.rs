//! Finds a function's worst error, on a sample or on every float.

use crate::evaluate::Evaluator;
use crate::format::{Format, exponent, scale};
use crate::function::{Case, Function, Reference, same};
use crate::sample;

#[derive(Clone, Copy, Debug, Default)]
pub struct Worst {
    pub error: f64,
    pub case: Case,
    pub got: f64,
}

pub struct Trial<'a> {
    pub function: &'a Function,
    pub format: Format,
    pub bound: f64,
    pub evaluator: Evaluator<'a>,
}

impl Trial<'_> {
    fn judge(&self, worst: &mut Worst, case: Case, got: f64) {
        let error = self.function.error(case, self.format, self.bound, got);
        assert!(!error.is_nan(), "{} has no error at {case:?}", self.function.expression);
        if error > worst.error {
            *worst = Worst { error, case, got };
        }
    }

    pub fn sample(&self, count: usize) -> Worst {
        let cases = sample::cases(self.function, self.format, count);
        assert!(cases.len() > count / 10, "{} has too few cases", self.function.expression);
        let mut worst = Worst::default();
        for (&case, got) in cases.iter().zip(self.evaluator.on_cases(&cases)) {
            self.judge(&mut worst, case, got);
        }
        worst
    }

    /// MPFR would take hours, so it judges only the results that the screen finds suspect.
    pub fn every_float(&self) -> Worst {
        const BATCH: u32 = 1 << 16;
        let mut worst = Worst::default();
        for first in (0..=u32::MAX).step_by(BATCH as usize) {
            let numbers: Vec<f64> = (0..BATCH).map(|i| f32::from_bits(first + i).into()).collect();
            for (&x, got) in numbers.iter().zip(self.evaluator.on_numbers(&numbers)) {
                let case = Case { x, ..Case::default() };
                if (self.function.domain)(case) && self.is_suspect(case, got, worst.error) {
                    self.judge(&mut worst, case, got);
                }
            }
            if worst.error.is_infinite() {
                break;
            }
        }
        worst
    }

    fn is_suspect(&self, case: Case, got: f64, worst_so_far: f64) -> bool {
        let near = match (self.function.reference, self.function.screen) {
            (Reference::Plain(exact), _) => exact(case, Format::Float),
            (_, screen) => screen.expect("a function of one argument has a screen")(case.x),
        };
        let rounded = if self.function.gives_integer { near } else { f64::from(near as f32) };
        if same(got, rounded) {
            return false;
        }
        if near == 0.0 || !near.is_finite() || !got.is_finite() || self.bound == 0.0 {
            return true;
        }
        let ulp = Format::Float.ulp_exponent(exponent(near.abs().max(self.function.floor)));
        scale((got - near).abs(), -ulp) > worst_so_far + 1e-4
    }
}
