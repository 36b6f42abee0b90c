//! LLVM's intrinsics, as operations of their own or written out in simpler ones.

use smallvec::smallvec;

use super::*;

/// Names without `llvm.`, and with the dot that starts their types.
const MATH: [(&str, Math); 26] = [
    ("fabs.", Math::FAbs),
    ("copysign.", Math::CopySign),
    ("sqrt.", Math::Sqrt),
    ("fma.", Math::Fma),
    ("floor.", Math::Floor),
    ("ceil.", Math::Ceil),
    ("trunc.", Math::FTrunc),
    ("rint.", Math::Nearest),
    ("nearbyint.", Math::Nearest),
    ("roundeven.", Math::Nearest),
    ("abs.", Math::Abs),
    ("smin.", Math::SMin),
    ("smax.", Math::SMax),
    ("umin.", Math::UMin),
    ("umax.", Math::UMax),
    ("ctpop.", Math::PopCount),
    ("ctlz.", Math::LeadingZeros),
    ("cttz.", Math::TrailingZeros),
    ("bswap.", Math::ByteSwap),
    ("bitreverse.", Math::BitReverse),
    ("fshl.", Math::FunnelLeft),
    ("fshr.", Math::FunnelRight),
    ("sadd.sat.", Math::SAddSat),
    ("uadd.sat.", Math::UAddSat),
    ("ssub.sat.", Math::SSubSat),
    ("usub.sat.", Math::USubSat),
];

/// These only inform the optimizer.
const HINTS: [&str; 8] = [
    "lifetime.",
    "assume",
    "experimental.noalias.",
    "invariant.",
    "prefetch",
    "sideeffect",
    "stackrestore",
    "dbg.",
];

impl Lifter<'_> {
    pub(super) fn intrinsic(&mut self, inst: Val, name: &str) -> Lifted<Parts> {
        let args = inst.call_arguments();
        let ty = scalar_type(inst.ty());
        if let Some(&(_, op)) = MATH.iter().find(|math| name.starts_with(math.0)) {
            return self.map(&args[..op.operand_count()], |builder, args| builder.math(op, args));
        }
        if HINTS.iter().any(|hint| name.starts_with(hint)) {
            return Ok(Parts::new());
        }
        let words: Vec<&str> = name.split('.').collect();
        match words[..] {
            ["expect" | "annotation" | "launder" | "canonicalize", ..]
            | ["ptr", "annotation", ..] => self.parts(args[0]),
            ["var", "annotation", ..] | ["debugtrap"] => Ok(Parts::new()),
            ["stacksave", ..] | ["is", "constant", ..] => {
                Ok(smallvec![self.builder.constant(ty, 0)])
            }
            ["memcpy" | "memmove", ..] => self.block_operation(Op::Copy, &args),
            ["memset", ..] => self.block_operation(Op::Fill, &args),
            ["minnum" | "minimumnum", ..] => self.map(&args, |b, x| extreme(b, Compare::LT, x)),
            ["maxnum" | "maximumnum", ..] => self.map(&args, |b, x| extreme(b, Compare::GT, x)),
            [cast @ ("fptosi" | "fptoui"), "sat", ..] => {
                self.map(&args, |builder, x| saturate(builder, x[0], ty, cast == "fptosi"))
            }
            [order @ ("scmp" | "ucmp"), ..] => self.map(&args, |builder, x| {
                let [above, below] = [Compare::GREATER, Compare::LESS].map(|outcomes| {
                    let holds =
                        builder.compare(Compare { outcomes, signed: order == "scmp" }, x[0], x[1]);
                    builder.cast(Cast::ZExt, holds, ty)
                });
                builder.binary(Binary::Sub, above, below)
            }),
            ["is", "fpclass", ..] => {
                let classes = args[1].constant_bits().ok_or_else(|| unsupported(inst))?;
                self.map(&args[..1], |builder, x| classify(builder, x[0], classes))
            }
            ["ptrmask", ..] => self.map(&args, |builder, x| {
                let address = builder.as_integer(x[0]);
                let masked = builder.binary(Binary::And, address, x[1]);
                builder.cast(Cast::Bits, masked, Type::Ptr)
            }),
            [operation, "with", "overflow", ..] => self.with_overflow(operation, &args),
            ["vector", "reduce", fold, ..] if args.len() == 1 => {
                let op: Op = match fold {
                    "add" => Binary::Add.into(),
                    "mul" => Binary::Mul.into(),
                    "and" => Binary::And.into(),
                    "or" => Binary::Or.into(),
                    "xor" => Binary::Xor.into(),
                    _ => {
                        let math = MATH.iter().find(|math| math.0.strip_suffix('.') == Some(fold));
                        Op::Math(math.ok_or_else(|| unsupported(inst))?.1)
                    }
                };
                let lanes = self.parts(args[0])?.into_iter();
                Ok(lanes.reduce(|a, b| self.builder.push(op, &[a, b], ty)).into_iter().collect())
            }
            _ => Err(unsupported(inst)),
        }
    }

    fn block_operation(&mut self, op: Op, args: &[Val]) -> Lifted<Parts> {
        let size = self.scalar(args[2])?;
        let size = match self.builder.function.constant(size) {
            Some(bytes) => self.builder.constant(I64, bytes),
            None => self.builder.resize(Cast::ZExt, size, I64),
        };
        let operands = [self.scalar(args[0])?, self.scalar(args[1])?, size];
        self.builder.push(op, &operands, Type::Void);
        Ok(Parts::new())
    }

    /// `operation` is such as `sadd`. It overflows if it gives another result at twice the width.
    fn with_overflow(&mut self, operation: &str, args: &[Val]) -> Lifted<Parts> {
        let extend = if operation.starts_with('s') { Cast::SExt } else { Cast::ZExt };
        let op = match &operation[1..] {
            "add" => Binary::Add,
            "sub" => Binary::Sub,
            _ => Binary::Mul,
        };
        let mut parts = self.map(args, |builder, x| builder.binary(op, x[0], x[1]))?;
        let mut results = parts.clone().into_iter();
        parts.extend(self.map(args, |builder, x| {
            let result = results.next().unwrap_or_default();
            match operation {
                "uadd" => builder.compare(Compare::BELOW, result, x[0]),
                "usub" => builder.compare(Compare::BELOW, x[0], x[1]),
                _ => {
                    let wide = Type::Int(2 * builder.type_of(result).bits());
                    let [a, b, result] =
                        [x[0], x[1], result].map(|v| builder.cast(extend, v, wide));
                    let exact = builder.binary(op, a, b);
                    builder.compare(Compare::NE, exact, result)
                }
            }
        })?);
        Ok(parts)
    }
}

/// The lesser or the greater, or the one that is a number.
fn extreme(builder: &mut Builder, wins: Compare, args: &[Value]) -> Value {
    let first_wins = builder.compare(wins, args[0], args[1]);
    let chosen = builder.select(first_wins, args[0], args[1]);
    let second_is_nan = builder.compare(Compare::NAN, args[1], args[1]);
    builder.select(second_is_nan, args[0], chosen)
}

fn float(builder: &mut Builder, ty: Type, number: f64) -> Value {
    let bits = if ty.bits() == 32 { (number as f32).to_bits().into() } else { number.to_bits() };
    builder.constant(ty, bits)
}

/// Converts to the nearest integer of `ty` towards zero, and NaN to 0.
fn saturate(builder: &mut Builder, number: Value, ty: Type, signed: bool) -> Value {
    let source = Type::Float(builder.type_of(number).bits().max(32));
    let number = builder.cast(Cast::Float, number, source);
    let value_bits = ty.bits() - u32::from(signed);
    let limit = 2f64.powi(value_bits as i32);
    let lowest = float(builder, source, if signed { -limit } else { 0.0 });
    let above_lowest = builder.compare(Compare::GT, number, lowest);
    let raised = builder.select(above_lowest, number, lowest);
    let result = if ty.bits() < 24 {
        let highest = float(builder, source, limit - 1.0);
        let below_highest = builder.compare(Compare::LT, raised, highest);
        let clamped = builder.select(below_highest, raised, highest);
        let integer = builder.cast(Cast::ToSigned, clamped, I32);
        builder.cast(Cast::Trunc, integer, ty)
    } else {
        let cast = if signed { Cast::ToSigned } else { Cast::ToUnsigned };
        let integer = builder.cast(cast, raised, ty);
        let limit = float(builder, source, limit);
        let too_high = builder.compare(Compare::GE, number, limit);
        let highest = builder.constant(ty, u64::MAX >> 64u32.saturating_sub(value_bits));
        builder.select(too_high, highest, integer)
    };
    if !signed {
        return result;
    }
    let (is_nan, zero) = (builder.compare(Compare::NAN, number, number), builder.constant(ty, 0));
    builder.select(is_nan, zero, result)
}

/// `classes` has a bit each for signalling and quiet NaN, then for infinite, normal, subnormal
/// and zero negative numbers, then for the positive ones from zero up.
fn classify(builder: &mut Builder, number: Value, classes: u64) -> Value {
    let bits = builder.as_integer(number);
    let width = builder.type_of(bits).bits();
    let fraction_bits = match width {
        16 => 10,
        32 => 23,
        _ => 52,
    };
    let (sign, normal) = (1u64 << (width - 1), 1u64 << fraction_bits);
    let (infinity, quiet) = (sign - normal, sign - normal / 2);
    let magnitude = builder.binary_with(Binary::And, bits, sign - 1);
    let mut tests = Vec::new();
    for (class, range) in [(0, infinity + 1..quiet), (1, quiet..sign)] {
        tests.extend((classes >> class & 1 != 0).then_some((magnitude, range)));
    }
    for (rank, range) in
        [0..1, 1..normal, normal..infinity, infinity..infinity + 1].into_iter().enumerate()
    {
        match (classes >> (6 + rank) & 1, classes >> (5 - rank) & 1) {
            (1, 1) => tests.push((magnitude, range)),
            (1, 0) => tests.push((bits, range)),
            (0, 1) => tests.push((bits, sign + range.start..sign + range.end)),
            _ => {}
        }
    }
    let never = builder.constant(BOOL, 0);
    tests.into_iter().fold(never, |earlier, (tested, range)| {
        let distance = builder.binary_with(Binary::Sub, tested, range.start);
        let inside = builder.compare_with(Compare::BELOW, distance, range.end - range.start);
        builder.binary(Binary::Or, earlier, inside)
    })
}
