/* Where integer types end, as floating-point values. */
#pragma once
#include "overloads.h"

/* The power of two that follows the highest `Integer`. */
#define PAST_HIGHEST(Integer, Floating) ((Floating)(HIGHEST(Integer) / 2 + 1) * 2)

/* Whether `Floating` holds every `Integer`. */
#define HOLDS_EXACTLY(Floating, Integer) (sizeof(Integer) < sizeof(Floating))
