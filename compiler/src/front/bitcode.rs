//! Links stored neutral IR, and takes one kernel out of it.

use super::tidy::source_name;
use crate::Failure;
use crate::llvm::{Context, Module};

/// The kernel `name` of an executable, with only what it reaches. No other body is even read.
pub fn load_kernel<'c>(context: &'c Context, ir: &[u8], name: &str) -> Result<Module<'c>, Failure> {
    let roots = |module: &Module| module.function(name).into_iter().collect();
    let module = Module::read_reached(context, ir, roots).map_err(damaged)?;
    let Some(kernel) = module.function(name).filter(|function| function.is_kernel()) else {
        return Err(Failure(format!("error: the program has no kernel '{name}'\n")));
    };
    // A variable may be the last user of another.
    let mut deleted = true;
    while std::mem::take(&mut deleted) {
        for variable in module.variables().into_iter().rev() {
            deleted |= variable.delete_if_unused();
        }
    }
    for function in module.functions().into_iter().filter(|&function| function != kernel) {
        function.delete_if_unused();
    }
    Ok(module)
}

pub fn link<'c, 'a>(
    context: &'c Context,
    units: impl Iterator<Item = &'a [u8]>,
) -> Result<Module<'c>, Failure> {
    let mut modules = units.map(|ir| Module::read(context, ir).map_err(damaged));
    let nothing = || Failure("error: there is nothing to link\n".into());
    let linked = modules.next().ok_or_else(nothing)??;
    for module in modules {
        let in_words = |error: String| Failure(format!("error: {}\n", as_in_source(&error)));
        linked.link(module?).map_err(in_words)?;
    }
    Ok(linked)
}

fn damaged(reason: String) -> Failure {
    Failure(format!("error: the program's IR is damaged: {reason}\n"))
}

fn as_in_source(link_error: &str) -> String {
    match link_error.split('\'').nth(1) {
        Some(symbol) if link_error.contains("multiply defined") => {
            format!("'{}' is defined in more than one unit", source_name(symbol))
        }
        _ => link_error.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::front::tests::executable;

    #[test]
    fn a_kernel_is_loaded_with_only_what_it_reaches() {
        let source = "constant int mine[1] = {1}, theirs[1] = {2};
            int helper(int i) { return mine[i]; }
            kernel void other(global int *p) { *p = theirs[*p] + clz(*p); }
            kernel void k(global int *p) { *p = helper(*p); }";
        let (ir, context) = (executable(source), Context::create());
        let module = load_kernel(&context, &ir, "k").unwrap();
        module.verify().unwrap();
        let text = module.to_string();
        assert!(text.contains("@mine") && text.contains("@helper"));
        assert!(!text.contains("@theirs") && !text.contains("@other") && !text.contains("clz"));
        assert!(load_kernel(&context, &ir, "helper.user").is_err());
    }

    #[test]
    fn damaged_ir_is_an_error() {
        let (ir, context) = (executable("kernel void k() {}"), Context::create());
        for damaged in [&ir[..0], &ir[..64], &ir[4..]] {
            let Err(failure) = load_kernel(&context, damaged, "k") else { panic!("it loaded") };
            assert!(failure.0.contains("damaged"), "{failure}");
        }
    }
}
