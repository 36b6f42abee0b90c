//! What is tested of one function, and how far a result is from the right one.

use crate::format::{Format, scale};
use crate::mpfr::{self, Big};

/// The operands of one call. A function uses those that its expression names.
#[derive(Clone, Copy, Debug, Default)]
pub struct Case {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub n: i32,
}

#[derive(Clone, Copy)]
pub enum Reference {
    Unary(mpfr::Unary),
    Binary(mpfr::Binary),
    WithInteger(mpfr::WithInteger),
    Fused,
    /// For results that `f64` arithmetic gives exactly.
    Plain(fn(Case, Format) -> f64),
}

/// A bound that allows only the correctly rounded result.
pub const EXACT: f64 = 0.0;

#[derive(Clone)]
pub struct Function {
    /// OpenCL C, over `x`, `y`, `z` and `n`, with `t` and `i` as places for second results.
    pub expression: &'static str,
    pub reference: Reference,
    /// In ULP, for each format that has the function.
    pub bounds: Vec<(Format, f64)>,
    pub domain: fn(Case) -> bool,
    /// Results below this in size have the ULP of this number: their error is an absolute one.
    pub floor: f64,
    /// Whether special operands must give exactly the prescribed result.
    pub keeps_special_cases: bool,
    pub gives_integer: bool,
    /// A quick stand-in for the reference of a function of one argument, good to a double's ULP.
    pub screen: Option<fn(f64) -> f64>,
}

impl Function {
    /// `bound` holds for float and double.
    pub fn new(expression: &'static str, reference: Reference, bound: f64, half: f64) -> Self {
        Self {
            expression,
            reference,
            bounds: vec![(Format::Float, bound), (Format::Double, bound), (Format::Half, half)],
            domain: |_| true,
            floor: 0.0,
            keeps_special_cases: true,
            gives_integer: false,
            screen: None,
        }
    }

    pub fn screened(self, screen: fn(f64) -> f64) -> Self {
        Self { screen: Some(screen), ..self }
    }

    pub fn within(self, domain: fn(Case) -> bool) -> Self {
        Self { domain, ..self }
    }

    pub fn absolute_below(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    fn words(&self) -> impl Iterator<Item = &'static str> {
        let words = self.expression.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.filter(|word| !word.is_empty())
    }

    pub fn name(&self) -> &'static str {
        self.words().next().expect("an expression starts with a call")
    }

    pub fn uses(&self, operand: &str) -> bool {
        self.words().any(|word| word == operand)
    }

    fn true_value(&self, case: Case, format: Format, precision: i64) -> Big {
        let (x, y) = (&case.x.into(), &case.y.into());
        match self.reference {
            Reference::Unary(f) => Big::compute(precision, |r, mode| f(r, x, mode)),
            Reference::Binary(f) => Big::compute(precision, |r, mode| f(r, x, y, mode)),
            Reference::WithInteger(f) => {
                Big::compute(precision, |r, mode| f(r, x, case.n.into(), mode))
            }
            Reference::Fused => Big::fma(precision, x, y, &case.z.into()),
            Reference::Plain(f) => f(case, format).into(),
        }
    }

    /// The error of `got` in ULP. It is infinite where only one result will do and this is not it.
    pub fn error(&self, case: Case, format: Format, bound: f64, got: f64) -> f64 {
        // The larger precision holds any sum of doubles and their products.
        let value = self.true_value(case, format, if bound == EXACT { 4400 } else { 80 });
        let format = if self.gives_integer { Format::Double } else { format };
        let only = |wanted: f64| if same(got, wanted) { 0.0 } else { f64::INFINITY };
        let exponent = match (value.exponent(), Big::from(self.floor).exponent()) {
            (None, _) if self.keeps_special_cases || value.to_f64() != 0.0 => {
                return only(value.to_f64());
            }
            (None, None) => i32::MIN,
            (own, floor) => own.max(floor).expect("one of them is there"),
        };
        let ulp = format.ulp_exponent(exponent);
        let (whole, rest) = value.in_units(ulp);
        let rounded = format.round(scale(whole, ulp));
        let is_prescribed =
            self.keeps_special_cases && rest == 0.0 && self.is_special(case, rounded);
        if bound == EXACT || is_prescribed || (rounded.is_infinite() && got == rounded) {
            return only(rounded);
        }
        // Infinity counts as the number after the largest.
        let units = match got {
            _ if got.is_nan() => return f64::INFINITY,
            _ if got.is_infinite() => scale(got.signum(), format.max_exponent() + 1 - ulp),
            _ => scale(got, -ulp),
        };
        (units - whole - rest).abs()
    }

    fn is_special(&self, case: Case, result: f64) -> bool {
        let special = |x: f64| x == 0.0 || !x.is_finite();
        special(case.x)
            || (self.uses("y") && special(case.y))
            || (self.uses("n") && case.n == 0)
            || (case.x == 1.0 && result == 1.0 && self.name().starts_with("pow"))
    }
}

/// Tells the zeros apart, but not the NaNs.
pub fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}
