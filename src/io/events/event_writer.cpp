#include "io/events/event_writer.hpp"

#include "core/support/text.hpp"
#include "io/streams/gzip.hpp"

namespace hemera {

namespace {

bool has_hepmc3_name(const std::filesystem::path& path) {
    const std::string extension = lower_case((has_gzip_name(path) ? path.stem() : path).extension().string());
    return extension == ".hepmc3" || extension == ".hepmc";
}

}  // namespace

std::string EventEncoder::encode(const std::vector<Event>& events, std::size_t first_number) const {
    // The text keeps its memory from block to block, since fresh memory costs a page fault every 4 kB.
    thread_local std::string text;
    text.clear();
    is_hepmc3 ? append_hepmc3_events(text, run, events, first_number) : append_lhe_events(text, run, events);
    return is_gzipped ? gzip_member_of_numbers(text) : text;
}

EventWriter::EventWriter(const std::filesystem::path& path)
    : file_(path), is_gzipped_(has_gzip_name(path)), is_hepmc3_(has_hepmc3_name(path)) {}

void EventWriter::write_text(const std::string& text) {
    write(is_gzipped_ ? gzip_member(text) : text);
}

EventEncoder EventWriter::begin(const RunRecord& run) {
    write_text(is_hepmc3_ ? hepmc3_opening(run) : lhe_opening(run));
    return {is_hepmc3_, is_gzipped_, run};
}

void EventWriter::finish() {
    write_text(is_hepmc3_ ? hepmc3_closing() : lhe_closing());
    file_.commit();
}

}  // namespace hemera
