//! Runs a function's expression on the driver.

use ferrocl_test_support::Session;
use ferrocl_test_support::opencl3::kernel::Kernel;

use crate::format::Format;
use crate::function::{Case, Function};

/// Operands and results travel as doubles, which hold those of every type exactly.
const KERNEL: &str = "
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    #pragma OPENCL FP_CONTRACT OFF
    kernel void evaluate(global const double *xs, global const double *ys, global const double *zs,
                         global const int *ns, global double *results)
    {
        size_t id = get_global_id(0);
        REAL x = xs[id], y = ys[id], z = zs[id], t;
        int n = ns[id], i;
        results[id] = (EXPRESSION);
    }";

pub struct Evaluator<'a> {
    cl: &'a Session,
    kernel: Kernel,
}

impl<'a> Evaluator<'a> {
    pub fn new(cl: &'a Session, function: &Function, format: Format, options: &str) -> Self {
        let source = KERNEL
            .replace("EXPRESSION", function.expression)
            .replace("REAL", format.name())
            .replace("BITS", ["uint", "ulong", "ushort"][format as usize]);
        Self { cl, kernel: cl.kernel(&source, options) }
    }

    pub fn on_cases(&self, cases: &[Case]) -> Vec<f64> {
        let cl = self.cl;
        let column = |get: fn(&Case) -> f64| cl.buffer(&cases.iter().map(get).collect::<Vec<_>>());
        let (xs, ys, zs, results) =
            (column(|c| c.x), column(|c| c.y), column(|c| c.z), column(|_| 7.0));
        let ns = cl.buffer(&cases.iter().map(|case| case.n).collect::<Vec<_>>());
        cl.launch(&self.kernel, &[&xs, &ys, &zs, &ns, &results], &[cases.len()], None);
        cl.read(&results)
    }

    /// For a function of `x` alone.
    pub fn on_numbers(&self, numbers: &[f64]) -> Vec<f64> {
        let (xs, results) = (self.cl.buffer(numbers), self.cl.buffer(numbers));
        self.cl.launch(&self.kernel, &[&xs, &xs, &xs, &xs, &results], &[numbers.len()], None);
        self.cl.read(&results)
    }
}
