//! What a call of a builtin says about a kernel.

use ferrocl_kernellib::Member;

use super::printf;
use super::resolve::resolve;

const SUB_GROUP_PRIMITIVE_PREFIX: &str = "__ferrocl_sub_group_";
const QUEUE_PRIMITIVE: &str = "__ferrocl_device_request";
const GROUP_PRIMITIVES: [&str; 8] = [
    "__ferrocl_local_id",
    "__ferrocl_local_size",
    "__ferrocl_enqueued_local_size",
    "__ferrocl_group_id",
    "__ferrocl_group_count",
    "__ferrocl_local_linear_id",
    "__ferrocl_barrier",
    "__ferrocl_group_scratch",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits {
    /// Whether the builtin's result or effect depends on how the range is cut into groups.
    pub observes_groups: bool,
    pub uses_sub_groups: bool,
    pub uses_device_queues: bool,
}

impl Traits {
    /// The library is split so that a member's functions agree in their traits, and so that a member
    /// gains none through another.
    pub(super) fn of(member: &Member) -> Self {
        let uses_sub_groups =
            member.imports.iter().any(|name| name.starts_with(SUB_GROUP_PRIMITIVE_PREFIX));
        let uses_groups = member.imports.iter().any(|name| GROUP_PRIMITIVES.contains(name));
        let uses_device_queues = member.imports.contains(&QUEUE_PRIMITIVE);
        Self {
            observes_groups: uses_groups || uses_sub_groups,
            uses_sub_groups,
            uses_device_queues,
        }
    }
}

/// The traits of the builtin `symbol`, or `None` if there is no such builtin.
pub fn describe(symbol: &str) -> Option<Traits> {
    if symbol == printf::SYMBOL {
        return Some(Traits::default());
    }
    let in_library = resolve(symbol)?.library_symbol();
    Some(in_library.map(|symbol| Traits::of(symbol.member())).unwrap_or_default())
}
