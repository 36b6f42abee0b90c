//! Inputs: edge cases, then a seeded mixture aimed at where algorithms are weakest.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG10_2, PI, SQRT_2};

use fastrand::Rng;

use crate::format::{Format, exponent, scale};
use crate::function::{Case, Function};

const SEED: u64 = 754;
const INTEGERS: [i32; 14] =
    [0, 1, -1, 2, -2, 3, -3, 150, -150, 1075, -1075, (1 << 24) + 1, i32::MAX, i32::MIN];

fn both_signs(format: Format, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    values.into_iter().flat_map(|x| [x, -x]).map(|x| format.round(x)).chain([f64::NAN]).collect()
}

/// Few enough to be tried in all combinations.
fn special_values(format: Format) -> Vec<f64> {
    let largest_odd = scale(1.0, format.digits()) - 1.0;
    let extremes = [format.smallest(), format.largest(), f64::INFINITY, largest_odd];
    both_signs(format, [0.0, 0.5, 1.0, 2.0, 3.0].into_iter().chain(extremes))
}

fn edges(format: Format) -> Vec<f64> {
    let mut points = vec![format.smallest(), format.smallest_normal(), format.largest()];
    points.extend([0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 8.0, FRAC_1_SQRT_2, SQRT_2, FRAC_PI_4, PI]);
    let powers = [format.digits() - 2, format.digits() - 1, format.digits(), 16, 20, 40, 60];
    points.extend(powers.into_iter().flat_map(|n| [scale(1.0, n), scale(1.0, -n)]));
    // Where exponentials change their method, overflow, turn denormal and vanish.
    let top = format.max_exponent();
    for doublings in [top - 3, top - 1, top + 1, top + 2, top + format.digits() - 1] {
        points.extend([1.0, LN_2, LOG10_2].map(|unit| unit * f64::from(doublings)));
    }
    // The float and the double that lie closest to a multiple of pi/2.
    points.extend([scale(16367173.0, 72), scale(6381956970095103.0, 797)]);
    let rounded = points.into_iter().map(|x| format.round(x));
    let mut edges =
        both_signs(format, rounded.flat_map(|x| [format.next_down(x), x, format.next_up(x)]));
    edges.extend(special_values(format));
    edges
}

struct Source {
    random: Rng,
    format: Format,
}

impl Source {
    fn signed(&mut self) -> f64 {
        2.0 * self.random.f64() - 1.0
    }

    /// A positive number with random digits and an exponent in this range.
    fn in_binades(&mut self, lowest: i32, highest: i32) -> f64 {
        scale(1.0 + self.random.f64(), self.random.i32(lowest..=highest))
    }

    fn number(&mut self) -> f64 {
        let (top, digits) = (self.format.max_exponent(), self.format.digits());
        let size = match self.random.u8(..10) {
            0 => self.in_binades(-top - digits, top),
            1 => self.in_binades(-digits, digits),
            2 => self.random.f64() * f64::from(top + digits),
            3 => 1.0 + self.signed() * self.in_binades(-digits, -1),
            4 => self.in_binades(0, digits).round() * FRAC_PI_2,
            5 => self.in_binades(0, 8).round() / 2.0,
            6 => self.random.f64() * 8.0,
            _ => self.in_binades(-4, 4),
        };
        self.format.round(if self.random.bool() { size } else { -size })
    }

    /// Later operands often depend on earlier ones: only so do powers stay in range, and sums
    /// cancel, tie or end up denormal.
    fn case(&mut self) -> Case {
        let (format, x) = (self.format, self.number());
        let reach = f64::from(format.max_exponent() + format.digits());
        let in_range = self.signed() * reach / x.abs().log2();
        let y = match self.random.u8(..8) {
            0..3 => format.round(in_range),
            3 => format.round(self.number() * format.smallest_normal() / x),
            _ => self.number(),
        };
        let z = match self.random.u8(..4) {
            0 => -x * y,
            1 if (x * y).is_normal() => scale(self.number(), exponent(x * y) - format.digits()),
            2 => self.number() * format.smallest_normal(),
            _ => self.number(),
        };
        let n = match self.random.u8(..3) {
            0 => in_range as i32,
            1 => (self.signed() * 2.0 * reach) as i32,
            _ => self.number() as i32,
        };
        Case { x, y, z: format.round(z), n }
    }
}

fn edge_cases(function: &Function, format: Format) -> Vec<Case> {
    let special = special_values(format);
    let values = |name| if function.uses(name) { special.clone() } else { vec![0.0] };
    let (ys, zs) = (values("y"), values("z"));
    let ns: &[i32] = if function.uses("n") { &INTEGERS } else { &[0] };
    let xs = if function.uses("y") || function.uses("n") { values("x") } else { edges(format) };
    let mut cases = Vec::new();
    for &x in &xs {
        for &y in &ys {
            for &z in &zs {
                cases.extend(ns.iter().map(|&n| Case { x, y, z, n }));
            }
        }
    }
    cases
}

/// The edge cases and `count` random ones, less those outside the function's domain.
pub fn cases(function: &Function, format: Format, count: usize) -> Vec<Case> {
    let mut source = Source { random: Rng::with_seed(SEED), format };
    let mut cases = edge_cases(function, format);
    cases.extend((0..count).map(|_| source.case()));
    cases.retain(|&case| (function.domain)(case));
    cases
}
