//! Defines the work-item primitives of `primitives.h` as constants where the launch fixes them,
//! and otherwise as calls of *queries*: functions without arguments that `lift` knows.

use std::ops::Range;

use ferrocl_abi::frame::MAX_GROUP_SIZE;
use ferrocl_abi::protocol::GenerateRequest;
use ferrocl_abi::specialization::{Fixed, GroupShape, SMALL_ID_LIMIT};

use crate::ir::Query;
use crate::llvm::{self, Builder, IntPredicate, Module, Place, Val};

const PREFIX: &str = "ferrocl.query.";

type ByDimension = fn(usize) -> Query;

const BY_DIMENSION: [(&str, ByDimension); 8] = [
    ("__ferrocl_global_id", Query::GlobalId),
    ("__ferrocl_global_size", Query::GlobalSize),
    ("__ferrocl_global_offset", Query::GlobalOffset),
    ("__ferrocl_local_id", Query::LocalId),
    ("__ferrocl_local_size", Query::LocalSize),
    ("__ferrocl_enqueued_local_size", Query::EnqueuedSize),
    ("__ferrocl_group_id", Query::GroupId),
    ("__ferrocl_group_count", Query::GroupCount),
];

fn all_queries() -> impl Iterator<Item = Query> {
    let by_dimension = BY_DIMENSION.into_iter().flat_map(|(_, query)| (0..3).map(query));
    by_dimension.chain([Query::LinearId, Query::Dimensions])
}

/// The query that a function stands for.
pub fn query_named(name: &str) -> Option<Query> {
    all_queries().nth(name.strip_prefix(PREFIX)?.split('.').next()?.parse().ok()?)
}

pub fn define(module: &Module, request: &GenerateRequest) {
    let builder = Builder::new(module);
    for function in llvm::functions(module).into_iter().filter(|f| f.is_declaration()) {
        let name = function.name();
        let bits = function.global_type().result().scalar_bits().unwrap_or(64);
        let ask = |query| builder.resize(ask(&builder, query, request), bits, false);
        let result = if let Some((_, query)) = BY_DIMENSION.iter().find(|known| known.0 == name) {
            builder.start(function);
            let dimension = function.parameters()[0];
            (0..2).fold(ask(query(2)), |otherwise, index| {
                let chosen = builder.compare_with(IntPredicate::LLVMIntEQ, dimension, index as u64);
                builder.select(chosen, ask(query(index)), otherwise)
            })
        } else {
            let body: &dyn Fn() -> Val = match name.as_str() {
                "__ferrocl_local_linear_id" => &|| ask(linear_id(request)),
                "__ferrocl_dimensions" => &|| ask(Query::Dimensions),
                "__ferrocl_sub_group_width" => &|| builder.i32(request.kernel.sub_group_size()),
                "__ferrocl_knows_formats" => &|| builder.i32(knows_formats(request).into()),
                _ => continue,
            };
            builder.start(function);
            body()
        };
        builder.ret(Some(result));
    }
}

fn knows_formats(request: &GenerateRequest) -> bool {
    let fixed = &request.settings.specialization.fixed;
    fixed.iter().any(|(_, value)| matches!(value, Fixed::ImageFormat { .. }))
}

fn linear_id(request: &GenerateRequest) -> Query {
    match request.settings.specialization.groups {
        GroupShape::Exact([_, 1, 1]) => Query::LocalId(0),
        _ => Query::LinearId,
    }
}

fn ask(builder: &Builder, query: Query, request: &GenerateRequest) -> Val {
    let range = range_of(query, request);
    if range.end - range.start == 1 {
        return builder.constant(builder.int(64), range.start);
    }
    // A narrow result lets LLVM turn `int i = get_global_id(0)` into plain 32-bit arithmetic.
    let ty = builder.int(if range.end <= 1 << 31 { 32 } else { 64 });
    let number = all_queries().position(|known| known == query).unwrap_or_default();
    let function =
        builder.add_function(&format!("{PREFIX}{number}."), builder.function_type(ty, &[]));
    for attribute in ["memory", "nounwind", "willreturn", "speculatable", "nosync", "nofree"] {
        function.add_attribute(Place::Function, attribute, 0);
    }
    if range.end != u64::MAX {
        function.limit_result(range);
    }
    builder.call(ty, function, &[])
}

fn range_of(query: Query, request: &GenerateRequest) -> Range<u64> {
    let specialization = &request.settings.specialization;
    let ids = if specialization.small_ids { SMALL_ID_LIMIT } else { u64::MAX };
    let items = if request.kernel.observes_groups { MAX_GROUP_SIZE } else { 1 << 24 };
    let exact = match specialization.groups {
        GroupShape::Exact(size) => Some(size.map(u64::from)),
        GroupShape::Typical(_) => None,
    };
    match (query, exact) {
        (Query::GlobalOffset(_), _) if specialization.zero_offset => 0..1,
        (Query::GlobalId(_) | Query::GlobalOffset(_) | Query::GroupId(_), _) => 0..ids,
        (Query::GlobalSize(_) | Query::GroupCount(_), _) => 1..ids.saturating_add(1),
        (Query::LocalId(axis), Some(size)) => 0..size[axis],
        (Query::LinearId, Some(size)) => 0..size.iter().product(),
        (Query::LocalSize(axis) | Query::EnqueuedSize(axis), Some(size)) => {
            size[axis]..size[axis] + 1
        }
        (Query::LocalId(_) | Query::LinearId, None) => 0..items,
        (Query::Dimensions, _) => 1..4,
        _ => 1..items + 1,
    }
}
