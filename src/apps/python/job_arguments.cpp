#include "apps/python/job_arguments.hpp"

namespace hemera::python {

std::shared_ptr<const MemoryTable> memory_table_of(const GivenColumns& columns) {
    if (!columns) return nullptr;
    auto table = std::make_shared<MemoryTable>();
    for (const auto& [name, values, offsets, texts] : *columns) {
        const Field::Kind kind_of_labels = values.size() == 0 ? Field::Kind::text : Field::Kind::whole;
        table->columns.push_back({{name, texts.empty() ? Field::Kind::real : kind_of_labels, offsets.has_value()},
                                  view_of(values),
                                  offsets ? view_of(*offsets) : std::span<const std::int64_t>(),
                                  texts});
    }
    return table;
}

commands::Options options_for(const std::string& card, const Entries& entries, const std::string& file,
                              const GivenColumns& columns, const HardwareChoice& hardware) {
    commands::Options options;
    options.card_or_process = card;
    for (const auto& [key, value] : entries)
        options.overrides.push_back({key, value, "the argument " + key.substr(0, key.find('.'))});
    options.events = file;
    options.arrays = memory_table_of(columns);
    std::tie(options.machine.backend, options.machine.threads, options.precision) = hardware;
    options.json = true;
    return options;
}

commands::Options options_for(const std::string& card, const Entries& entries, const GivenSource& source,
                              const HardwareChoice& hardware) {
    const auto& [files, columns, range] = source;
    commands::Options options = options_for(card, entries, files.empty() ? "" : files[0], columns, hardware);
    options.event_files = files;
    options.entries = range;
    return options;
}

}  // namespace hemera::python
