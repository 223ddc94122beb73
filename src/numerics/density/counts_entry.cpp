#include "numerics/density/counts_entry.hpp"

#include <algorithm>

namespace hemera {

namespace {

void append_numbers(const Entry& entry, std::vector<double>& numbers) {
    if (!entry.is_list()) return numbers.push_back(entry.number());
    for (const Entry& element : entry.elements()) append_numbers(element, numbers);
}

std::vector<double> one_for_each_bin(const Entry& list, const Counts& counts) {
    std::vector<double> numbers;
    append_numbers(list, numbers);
    std::size_t bins = 1;
    for (const std::vector<double>& edges : counts.edges) bins *= edges.size() - 1;
    const std::vector<Entry> rows = list.elements();
    const bool is_transposed = !rows.empty() && rows[0].is_list() && rows.size() + 1 != counts.edges[0].size();
    if (numbers.size() != bins || is_transposed) {
        list.fail(fmt::format("one number for each of the {} bins{}", bins,
                              counts.edges.size() > 1 ? ", in one list for each bin of the first axis" : ""));
    }
    return numbers;
}

}  // namespace

std::vector<std::string> counts_keys() {
    return {"file", "name", "edges", "contents", "variances"};
}

std::vector<double> rising_edges(const Entry& list) {
    std::vector<double> edges;
    std::ranges::transform(list.elements(), std::back_inserter(edges), &Entry::number);
    if (edges.size() < 2 || std::ranges::adjacent_find(edges, std::greater_equal()) != edges.end())
        list.fail("a list of rising edges");
    return edges;
}

Counts counts_of(const Entry& table, int axes, const Entry* parent) {
    const auto inherited = [&](const char* key) -> const Entry& {
        const bool inherits = table.find(key) == nullptr && parent != nullptr && parent->find(key) != nullptr;
        return (inherits ? *parent : table).required(key);
    };
    const bool is_inline = table.find("contents") != nullptr;
    for (const char* key : is_inline ? std::array{"file", "name"} : std::array{"edges", "variances"}) {
        if (table.find(key) != nullptr) table.fail("a histogram with either `file`, or `edges` and `contents`");
    }
    if (!is_inline) {
        const std::filesystem::path file = inherited("file").path();
        const std::string name = table.find("name") != nullptr ? table.find("name")->text() : "";
        return at_place(table.place(), [&] { return read_counts(file, name, axes); });
    }
    const Entry& edges = inherited("edges");
    const bool is_nested = !edges.elements().empty() && edges.elements()[0].is_list();
    Counts counts;
    std::ranges::transform(is_nested ? edges.elements() : std::vector{edges}, std::back_inserter(counts.edges),
                           rising_edges);
    if (std::ssize(counts.edges) != axes) edges.fail(fmt::format("the edges of {} observable(s)", axes));
    counts.contents = one_for_each_bin(table.required("contents"), counts);
    if (const Entry* variances = table.find("variances")) {
        counts.has_variances = true;
        counts.variances = one_for_each_bin(*variances, counts);
        if (std::ranges::min(counts.variances) < 0) variances->fail("0 or more");
    } else {
        std::ranges::transform(counts.contents, std::back_inserter(counts.variances),
                               [](double n) { return std::abs(n); });
    }
    return counts;
}

}  // namespace hemera
