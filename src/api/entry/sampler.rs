//! Sampler objects.

use super::prelude::*;
use crate::runtime::objects::sampler::{Addressing, Detail, Filter};

const ADDRESSING: [(cl_addressing_mode, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];
const FILTERS: [(cl_filter_mode, Filter); 2] =
    [(CL_FILTER_NEAREST, Filter::Nearest), (CL_FILTER_LINEAR, Filter::Linear)];

fn decode<T: Copy>(table: &[(cl_uint, T)], value: u64, what: &str) -> Result<T> {
    let row = table.iter().find(|(code, _)| u64::from(*code) == value);
    Ok(row.ok_or_else(|| error!(CL_INVALID_VALUE, "{value:#x} is not {what}"))?.1)
}

fn encode<T: PartialEq>(table: &[(cl_uint, T)], value: T) -> cl_uint {
    table.iter().find(|(_, known)| *known == value).map_or(0, |(code, _)| *code)
}

fn new_sampler(
    context: Ref<Context>,
    [normalized, addressing, filter]: [u64; 3],
    detail: Detail,
    properties: Vec<u64>,
) -> Result<Ref<Sampler>> {
    Ok(Object::new(Sampler {
        context,
        normalized: decode(&[(CL_FALSE, false), (CL_TRUE, true)], normalized, "a cl_bool")?,
        addressing: decode(&ADDRESSING, addressing, "an addressing mode")?,
        filter: decode(&FILTERS, filter, "a filter mode")?,
        detail,
        properties,
    }))
}

#[entry_point(clCreateSampler)]
fn create_sampler(
    context: Handle<Context>,
    normalized_coords: cl_bool,
    addressing_mode: cl_addressing_mode,
    filter_mode: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    let settings = [normalized_coords, addressing_mode, filter_mode].map(u64::from);
    new_sampler(context.get()?.clone(), settings, Detail::default(), Vec::new())
}

#[entry_point(clCreateSamplerWithProperties)]
fn create_sampler_with_properties(
    context: Handle<Context>,
    sampler_properties: Properties<cl_sampler_properties>,
) -> Result<Ref<Sampler>> {
    const NAMES: [cl_uint; 6] = [
        CL_SAMPLER_NORMALIZED_COORDS,
        CL_SAMPLER_ADDRESSING_MODE,
        CL_SAMPLER_FILTER_MODE,
        CL_SAMPLER_MIP_FILTER_MODE,
        CL_SAMPLER_LOD_MIN,
        CL_SAMPLER_LOD_MAX,
    ];
    const DEFAULTS: [cl_uint; 3] = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
    let context = context.get()?;
    let (properties, given) = sampler_properties.parse(NAMES.map(u64::from), CL_INVALID_VALUE)?;
    let settings = std::array::from_fn(|index| given[index].unwrap_or(DEFAULTS[index].into()));
    let ([.., filter, least, greatest], usual) = (given, Detail::default());
    // A property holds a `cl_float` as its bits.
    let level = |bits: u64| f32::from_bits(bits as u32);
    let detail = Detail {
        filter: filter.map_or(Ok(usual.filter), |it| decode(&FILTERS, it, "a filter mode"))?,
        least: least.map_or(usual.least, level),
        greatest: greatest.map_or(usual.greatest, level),
    };
    let Detail { least, greatest, .. } = detail;
    let is_range = least <= greatest;
    ensure!(is_range, CL_INVALID_VALUE, "the levels from {least} to {greatest} are none");
    new_sampler(context.clone(), settings, detail, properties)
}

#[entry_point(clRetainSampler)]
fn retain_sampler(sampler: Handle<Sampler>) -> Result<()> {
    sampler.retain()
}

#[entry_point(clReleaseSampler)]
fn release_sampler(sampler: Handle<Sampler>) -> Result<()> {
    sampler.release()
}

#[entry_point(clGetSamplerInfo)]
fn get_sampler_info(
    sampler: Handle<Sampler>,
    param_name: cl_sampler_info,
    param_value_size: usize,
    #[length(param_value_size)] param_value: OutSlice<u8>,
    param_value_size_ret: Out<usize>,
) -> Result<()> {
    let sampler = sampler.get()?;
    let reply = Reply::new(param_value, param_value_size_ret);
    match param_name {
        CL_SAMPLER_REFERENCE_COUNT => reply.value::<cl_uint>(reference_count(&sampler)),
        CL_SAMPLER_CONTEXT => reply.handle(&sampler.context),
        CL_SAMPLER_NORMALIZED_COORDS => reply.boolean(sampler.normalized),
        CL_SAMPLER_ADDRESSING_MODE => {
            reply.value::<cl_addressing_mode>(encode(&ADDRESSING, sampler.addressing))
        }
        CL_SAMPLER_FILTER_MODE => reply.value::<cl_filter_mode>(encode(&FILTERS, sampler.filter)),
        CL_SAMPLER_MIP_FILTER_MODE => {
            reply.value::<cl_filter_mode>(encode(&FILTERS, sampler.detail.filter))
        }
        CL_SAMPLER_LOD_MIN => reply.value::<cl_float>(sampler.detail.least),
        CL_SAMPLER_LOD_MAX => reply.value::<cl_float>(sampler.detail.greatest),
        CL_SAMPLER_PROPERTIES => reply.array::<cl_sampler_properties>(&sampler.properties),
        _ => reply.unknown(param_name),
    }
}
