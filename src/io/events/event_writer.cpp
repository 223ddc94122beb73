#include "io/events/event_writer.hpp"

#include "core/support/error.hpp"
#include "core/support/text.hpp"
#include "io/streams/gzip.hpp"

namespace hemera {

namespace {

EventFormat event_format_of(const std::filesystem::path& path) {
    const std::string extension = lower_case((has_gzip_name(path) ? path.stem() : path).extension().string());
    if (extension == ".hepmc3" || extension == ".hepmc") return EventFormat::hepmc3;
    if (extension != ".hdf5" && extension != ".h5") return EventFormat::lhe;
    if (has_gzip_name(path))
        throw InputError("{}: no program reads an LHEH5 file through gzip. Leave out the .gz.", path.string());
    if (is_stream(path))
        throw InputError("{}: an LHEH5 file cannot be written to a pipe or device. Name a file.", path.string());
    return EventFormat::lheh5;
}

}  // namespace

void EventEncoder::append(Bytes& block, const std::vector<Event>& events, std::size_t first_number) const {
    if (format == EventFormat::lheh5) return append_lheh5_block(block, run, events);
    if (format == EventFormat::lhe && is_gzipped && !run.weights.empty())
        return append_gzipped_lhe_events(block, run, events);
    // The text keeps its memory from block to block, since fresh memory costs a page fault every 4 kB.
    thread_local std::string text;
    text.clear();
    format == EventFormat::hepmc3 ? append_hepmc3_events(text, run, events, first_number)
                                  : append_lhe_events(text, run, events);
    is_gzipped ? block += gzip_member_of_numbers(text) : block += text;
}

EventWriter::EventWriter(const std::filesystem::path& path)
    : format_(event_format_of(path)), is_gzipped_(has_gzip_name(path)), file_(path) {
    if (format_ == EventFormat::lheh5) lheh5_.emplace(create_hdf5_file(file_.path_for_library(), path));
}

void EventWriter::write_text(const std::string& text) {
    write(is_gzipped_ ? gzip_member(text) : text);
}

EventEncoder EventWriter::begin(const RunRecord& run) {
    lheh5_ ? lheh5_->begin(run) : write_text(format_ == EventFormat::hepmc3 ? hepmc3_opening(run) : lhe_opening(run));
    return {format_, is_gzipped_, run};
}

void EventWriter::finish() {
    lheh5_ ? lheh5_->finish() : write_text(format_ == EventFormat::hepmc3 ? hepmc3_closing() : lhe_closing());
    file_.commit();
}

}  // namespace hemera
