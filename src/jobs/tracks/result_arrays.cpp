#include "jobs/tracks/result_arrays.hpp"

namespace hemera {

namespace {

ResultArray::Kind kind_of_array(ResultColumn::Source source) {
    using enum ResultColumn::Source;
    if (source == real || source == covariance) return ResultArray::Kind::real;
    if (source == whole || source == row) return ResultArray::Kind::whole;
    return source == hit_list ? ResultArray::Kind::hit_list : ResultArray::Kind::hit;
}

void fill_hit_lists(const EventTable& tracks, const TrackedEvent& event, ResultArray& array) {
    const TrackHits hits(tracks);
    for (std::size_t row = 0; row < tracks.size(); ++row)
        array.numbers.push_back(static_cast<double>(hits.append_names(row, event.hit_ids, array.hits)));
}

void fill_array(const EventTable& table, ResultColumn::Source source, const TrackedEvent& event, ResultArray& array) {
    using enum ResultColumn::Source;
    if (source == hit_list) return fill_hit_lists(table, event, array);
    if (source == row || source == own_hit) {
        for (std::size_t i = 0; i < table.size(); ++i) array.numbers.push_back(static_cast<double>(i));
    } else {
        const std::span values = table[array.name];
        array.numbers.assign(values.begin(), values.end());
    }
    if (array.kind != ResultArray::Kind::hit) return;
    for (const double place : std::exchange(array.numbers, {})) array.hits.push_back(event.name_of_hit(place));
}

}  // namespace

std::vector<ResultArray> arrays_of(ResultTable table, const TrackedEvent& event) {
    std::vector<ResultArray> arrays;
    for (const auto& [name, source] : columns_of(table)) {
        arrays.push_back({std::string(name), kind_of_array(source)});
        if (event.is_ok()) fill_array(event.table(name_of(table)), source, event, arrays.back());
    }
    return arrays;
}

ResultArrays::ResultArrays(const std::vector<ResultTable>& kinds) {
    for (const ResultTable kind : kinds) tables.emplace_back(kind, arrays_of(kind, {}));
}

void ResultArrays::ask(tracker::TrackingOptions& options) const {
    for (const auto& table : tables) switch_on(table.first, options);
}

Bytes ResultArrays::extract(const TrackedEvent& event) const {
    Bytes bytes = pack(Event{event.source.status, event.source.fault, event.source.name, event.counts});
    for (const auto& table : tables) put(bytes, arrays_of(table.first, event));
    return bytes;
}

void ResultArrays::take(std::string_view extracted) {
    get(extracted, events.emplace_back());
    for (auto& [kind, arrays] : tables) {
        std::vector<ResultArray> added;
        get(extracted, added);
        for (auto array = arrays.begin(); const ResultArray& more : added) {
            array->numbers.insert(array->numbers.end(), more.numbers.begin(), more.numbers.end());
            array->hits.insert(array->hits.end(), more.hits.begin(), more.hits.end());
            ++array;
        }
    }
}

}  // namespace hemera
