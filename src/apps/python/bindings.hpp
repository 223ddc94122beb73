// Declares the types and functions that the parts of the Python extension module hemera._engine share.
//
// Users call the package in python/hemera, which checks and converts their arguments before it calls this module. Keep
// the type stubs in python/hemera/_engine.pyi in step with the bindings.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "apps/python/call.hpp"

namespace hemera::python {

/// A read-only view of a C-contiguous NumPy array.
template <class Number>
using Array = nb::ndarray<const Number, nb::c_contig, nb::device::cpu>;

template <class Number>
std::span<const Number> view_of(const Array<Number>& array) {
    return {array.data(), array.size()};
}

/// Turns a vector into a one-dimensional NumPy array without copying it. The array then owns the memory.
template <class Number>
nb::object as_numpy(std::vector<Number> values) {
    auto kept = std::make_unique<std::vector<Number>>(std::move(values));
    const nb::capsule owner(kept.get(), [](void* held) noexcept { delete static_cast<std::vector<Number>*>(held); });
    std::vector<Number>& own = *kept.release();
    return nb::cast(nb::ndarray<nb::numpy, Number>(own.data(), {own.size()}, owner));
}

/// Python gives the back end, the number of threads and the precision as one tuple, in that order.
using HardwareChoice = std::tuple<std::string, std::size_t, std::string>;

/// Each of these functions adds some classes and functions to the module.
void bind_process(nb::module_& module);
void bind_jobs(nb::module_& module);
void bind_likelihood(nb::module_& module);
void bind_tracks(nb::module_& module);
void bind_reading(nb::module_& module);

}  // namespace hemera::python
