// Binds the reconstruction of tracks, which takes and gives arrays.
#include "apps/python/job_arguments.hpp"
#include "jobs/tracks/result_arrays.hpp"
#include "jobs/tracks/tracking_job.hpp"
#include "physics/amplitude/precision.hpp"

namespace hemera::python {

namespace {

/// A file's path or a name for messages; columns; raw bytes; and whether those are exactly one event. This is the class
/// Source of python/hemera/_tracks.py.
using GivenEvents = std::tuple<std::string, GivenColumns, std::optional<Array<std::uint8_t>>, bool>;

TableSource source_of(const GivenEvents& given) {
    const auto& [name, columns, raw, is_one_event] = given;
    if (!raw) return {name, memory_table_of(columns)};
    const std::string_view bytes(reinterpret_cast<const char*>(raw->data()), raw->size());
    return {name, std::make_shared<MemoryTable>(MemoryTable{.columns = {}, .raw = {{bytes, is_one_event}}})};
}

nb::dict tables_of(ResultArrays& results) {
    constexpr std::array kinds{"real", "whole", "hit", "hit_list"};
    nb::dict tables;
    for (auto& [table, arrays] : results.tables) {
        nb::list columns;
        for (auto& [name, kind, numbers, hits] : arrays) {
            columns.append(nb::make_tuple(name, kinds.at(static_cast<std::size_t>(kind)), as_numpy(std::move(numbers)),
                                          as_numpy(std::move(hits))));
        }
        tables[nb::cast(std::string(name_of(table)))] = columns;
    }
    return tables;
}

nb::tuple outcomes_of(const std::vector<ResultArrays::Event>& events) {
    const auto bytes = [](std::string_view text) { return nb::bytes(text.data(), text.size()); };
    nb::list texts;
    for (const auto& event : events)
        texts.append(nb::make_tuple(bytes(name_of(event.status)), bytes(event.source), bytes(event.fault)));
    nb::dict counts;
    for (const char* name : TrackingCounts::names) {
        std::vector<std::uint64_t> values(events.size());
        std::ranges::transform(events, values.begin(), [&](const auto& event) { return event.counts[name]; });
        counts[name] = as_numpy(std::move(values));
    }
    return nb::make_tuple(texts, counts);
}

nb::tuple reconstruct(const std::string& card, const Entries& entries, const std::vector<GivenEvents>& events,
                      bool keeps_hits, bool keeps_doublets, std::size_t event_megabytes, const HardwareChoice& hardware,
                      nb::handle listener) {
    const commands::Options options = options_for(card, entries, "", std::nullopt, hardware);
    std::vector tables{ResultTable::tracks, ResultTable::vertices};
    if (keeps_hits) tables.push_back(ResultTable::hits);
    if (keeps_doublets) tables.push_back(ResultTable::doublets);
    ResultArrays results(tables);
    TrackingRequest request{.outputs = {&results},
                            .is_single_precision = parse_precision(options.precision) != Precision::full,
                            .limits = {.event_bytes = event_megabytes << 20},
                            .names = {.event_memory = "event_memory", .counts = "counts"}};
    std::ranges::transform(events, std::back_inserter(request.events), source_of);
    Call call(listener);
    call.run([&] {
        Machine machine(options.machine, nullptr, &call);
        reconstruct_tracks(read_tracker_card(card, options.overrides), request, machine.dispatcher(), call);
        machine.pass_on_warnings();
    });
    return nb::make_tuple(tables_of(results), outcomes_of(results.events));
}

constexpr const char* tracks_doc = R"(Reconstructs tracks and vertices.

The arguments card, entries, hardware and listener are those of ``run``.

Args:
    events: A tuple (name, columns, raw bytes, whether they are one event) for each source. A file has only its name.
    keeps_hits: Whether to return the table of hits.
    keeps_doublets: Whether to return the table of doublets.
    event_megabytes: The most memory that one event may take.

Returns:
    A tuple (name, kind, numbers, hits) for each column of each table; and (status, source, fault) of each event,
    together with the events' counts.

Raises:
    ValueError: The card is invalid, or no event can be reconstructed.)";

}  // namespace

void bind_tracks(nb::module_& module) {
    module.def("tracks", reconstruct, tracks_doc);
}

}  // namespace hemera::python
