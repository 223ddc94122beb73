#include "jit/lists/list_tracer.hpp"

#include <algorithm>
#include <stdexcept>

#include "jit/lists/plan_passes.hpp"

namespace hemera::lists {

namespace {

std::vector<ArrayId> ids_of(const std::vector<Array>& arrays) {
    std::vector<ArrayId> ids(arrays.size());
    std::ranges::transform(arrays, ids.begin(), &Array::id);
    return ids;
}

void require_list(const std::vector<Array>& arrays, ListId list) {
    if (std::ranges::count(arrays, list, &Array::list) != std::ssize(arrays))
        throw std::logic_error("a step mixes the arrays of different lists");
}

/// The place of a value in a list, to which it is added if it is new.
template <class Value>
std::size_t place_in(std::vector<Value>& values, const Value& value) {
    const auto place = static_cast<std::size_t>(std::ranges::find(values, value) - values.begin());
    if (place == values.size()) values.push_back(value);
    return place;
}

}  // namespace

void ListTracer::stage(const std::string& name) {
    stage_ = place_in(plan_.stages, name);
}

Array ListTracer::new_array(ListId list) {
    const ArrayId id(plan_.list_of.size());
    plan_.list_of.push_back(list);
    const auto table = std::make_shared<const std::vector<double>>();
    array_of_table_.emplace(table, id);
    return {list, id, table};
}

Input ListTracer::input(std::size_t arrays) {
    const ListId list = new_list();
    Input input{list, new_array(list), {}};
    while (input.arrays.size() < arrays) input.arrays.push_back(new_array(list));
    plan_.inputs.push_back({list, input.part.id, ids_of(input.arrays)});
    return input;
}

void ListTracer::output(const Array& part, const std::vector<Array>& arrays) {
    require_list(arrays, part.list);
    plan_.outputs.push_back({part.list, part.id, ids_of(arrays)});
}

Real ListTracer::size_of(ListId list) {
    return jit::argument(place_in(sizes_, list));
}

KernelCall ListTracer::traced_call(jit::KernelUse use, const std::vector<Array>& loaded, const Arithmetic& arithmetic,
                                   const std::function<Reals()>& body) {
    KernelCall call{.kernel = kernels_.size(), .loaded = ids_of(loaded)};
    jit::Kernel& kernel = kernels_.emplace_back(jit::trace(
        [&] {
            const Reals results = body();
            for (std::size_t i = 0; i < results.size(); ++i) call.result_column(i).write(results[i]);
        },
        arithmetic.inline_limit));
    kernel.use = use;
    kernel.is_exact = true;
    kernel.is_single_precision = arithmetic.is_single_precision;
    for (const jit::Table& table : kernel.tables) {
        const auto array = array_of_table_.find(table);
        call.tables.push_back(array == array_of_table_.end() ? std::nullopt : std::optional(array->second));
    }
    call.sizes = std::exchange(sizes_, {});
    return call;
}

std::vector<Array> ListTracer::map_numbers(ListId list, const std::vector<Array>& loaded, const Arithmetic& arithmetic,
                                           const std::function<Reals()>& body) {
    require_list(loaded, list);
    std::size_t count = 0;
    Map map{list,
            traced_call(jit::KernelUse::values_of_rows, loaded, arithmetic,
                        [&] {
                            Reals results = body();
                            count = results.size();
                            return results;
                        }),
            {}};
    std::vector<Array> arrays;
    while (arrays.size() < count) map.results.emplace_back(arrays.emplace_back(new_array(list)).id);
    add_step(std::move(map), list);
    return arrays;
}

Subset ListTracer::choose(ListId list, const std::function<Mask(Real)>& test) {
    KernelCall call = traced_call(jit::KernelUse::test_of_rows, {}, {},
                                  [&] { return jit::flatten(test(row_column.read())).numbers; });
    const ListId chosen = new_list();
    const Array source = new_array(chosen);
    add_step(Choose{list, std::move(call), source.id}, chosen);
    return {chosen, source};
}

Pairs ListTracer::expand(const Arrays<Range>& ranges, const std::function<Mask(Real, Real)>& test) {
    return add_expand(ranges, traced_call(jit::KernelUse::test_of_pairs, {}, {}, [&] {
                          const Real row = row_column.read();
                          return jit::flatten(test(row, partner_column.read())).numbers;
                      }));
}

Pairs ListTracer::expand_loaded(const Arrays<Range>& ranges, const std::vector<Array>& of_rows,
                                const std::vector<Array>& of_partners, const std::function<Mask()>& test) {
    require_list(of_rows, ranges.list);
    require_list(of_partners, of_partners.at(0).list);
    // The side with fewer arrays repeats them.
    std::vector<Array> loaded;
    for (std::size_t i = 0; i < std::max(of_rows.size(), of_partners.size()); ++i)
        loaded.insert(loaded.end(), {of_rows[i % of_rows.size()], of_partners[i % of_partners.size()]});
    return add_expand(ranges, traced_call(jit::KernelUse::test_of_pairs, loaded, {.is_single_precision = true},
                                          [&] { return jit::flatten(test()).numbers; }));
}

Pairs ListTracer::add_expand(const Arrays<Range>& ranges, KernelCall test) {
    require_list(ranges.arrays, ranges.list);
    const ListId list = new_list();
    Pairs pairs{list, new_array(list), new_array(list)};
    add_step(Expand{ranges.list, ranges.field(&Range::first).id, ranges.field(&Range::end).id, std::move(test),
                    pairs.source.id, pairs.partner.id},
             list);
    return pairs;
}

Sorted ListTracer::sort(const Array& keys) {
    const ListId list = new_list();
    Sorted sorted{list, new_array(list), new_array(list)};
    add_step(Sort{keys.id, sorted.source.id, sorted.keys.id}, list);
    return sorted;
}

Array ListTracer::search(const Array& keys, const Array& queries) {
    Array found = new_array(queries.list);
    add_step(Search{keys.id, queries.id, found.id}, queries.list);
    return found;
}

Array ListTracer::prefix_sum(const Array& values) {
    Array sums = new_array(values.list);
    add_step(PrefixSum{values.id, sums.id}, values.list);
    return sums;
}

Array ListTracer::components(const std::vector<Array>& neighbours) {
    const ListId list = neighbours.at(0).list;
    require_list(neighbours, list);
    Array labels = new_array(list);
    add_step(Components{ids_of(neighbours), labels.id}, list);
    return labels;
}

Array ListTracer::reduce(const Groups& groups, Reduce::Operation operation, const Array& values) {
    require_list({values}, groups.rows.list);
    const auto last_reduction = [&] {
        Reduce* const last = plan_.steps.empty() ? nullptr : std::get_if<Reduce>(&plan_.steps.back().work);
        const bool is_shared = last != nullptr && last->groups == groups.rows.id &&
                               plan_.steps.back().list == groups.target && groups.target != values.list;
        return is_shared ? last : nullptr;
    };
    if (last_reduction() == nullptr) add_step(Reduce{groups.rows.id, groups.is_ordered, {}}, groups.target);
    Array result = new_array(groups.target);
    std::get<Reduce>(plan_.steps.back().work).terms.push_back({operation, values.id, result.id});
    return result;
}

std::vector<Array> ListTracer::join_arrays(const std::vector<std::vector<Array>>& pieces) {
    Join join;
    for (const std::vector<Array>& piece : pieces) {
        if (piece.size() != pieces[0].size()) throw std::logic_error("the pieces of a list differ in shape");
        require_list(piece, join.lists.emplace_back(piece.at(0).list));
        join.pieces.push_back(ids_of(piece));
    }
    const ListId list = new_list();
    std::vector<Array> joined;
    while (joined.size() < pieces.at(0).size()) joined.push_back(new_array(list));
    join.joined = ids_of(joined);
    add_step(std::move(join), list);
    return joined;
}

ListId ListTracer::multiply(ListId list, std::size_t rows_each) {
    const ListId multiplied = new_list();
    add_step(Multiply{list, rows_each}, multiplied);
    return multiplied;
}

TracedPlan ListTracer::finish() && {
    drop_unneeded_work(plan_, kernels_);
    std::ranges::for_each(kernels_, use_vector_loads);
    return {std::make_shared<const Plan>(std::move(plan_)), std::move(kernels_)};
}

}  // namespace hemera::lists
