#include "launch/worker_protocol.hpp"

#include <deque>

#include "support/record.hpp"

namespace cudac::launch {
namespace {

struct Contents {
    std::string record;
    std::vector<std::uint64_t> sizes;

    static auto fields(auto& self) { return std::tie(self.record, self.sizes); }
};

constexpr std::size_t length_digits = 10;

Digest message_key() { return os::digest_of("parcel"); }

class MessageReader {
  public:
    explicit MessageReader(const std::function<Words(const std::string&)>& destinations)
        : destinations_(destinations) {}

    void read(std::string_view piece) {
        while (!piece.empty() || (left_ == 0 && !finished_)) {
            if (finished_) throw Failure("a worker message goes on after its end");
            const auto part = piece.substr(0, left_);
            if (files_.empty()) {
                head_ += part;
            } else {
                files_.back().write(part);
            }
            piece.remove_prefix(part.size());
            if ((left_ -= part.size()) == 0) start_next_part();
        }
    }

    void commit() {
        if (!finished_) throw Failure("a worker message is cut short");
        for (auto& file : files_) file.commit();
    }

  private:
    void start_next_part() {
        if (!has_length_) {
            has_length_ = true;
            left_ = leading_number(std::exchange(head_, ""));
            if (left_ > cache::largest_record) throw Failure("a worker message's record is too large");
            return;
        }
        if (!contents_) {
            contents_ = record::decode<Contents>(head_);
            if (contents_) paths_ = destinations_(contents_->record);
            if (!contents_ || paths_.size() != contents_->sizes.size())
                throw Failure("a worker message does not hold the expected files");
        }
        finished_ = files_.size() == paths_.size();
        if (finished_) return;
        left_ = contents_->sizes[files_.size()];
        files_.emplace_back(paths_[files_.size()]);
    }

    const std::function<Words(const std::string&)>& destinations_;
    std::uint64_t left_ = length_digits;
    bool has_length_ = false;
    bool finished_ = false;
    std::string head_;
    std::optional<Contents> contents_;
    Words paths_;
    std::deque<os::AtomicFile> files_;
};

}  // namespace

std::string message_start() { return cache::header_for(message_key()); }

void write_message(const std::string& record, const Words& paths, const os::Sink& sink) {
    Contents contents{record, {}};
    std::uint64_t size = 0;
    for (const auto& path : paths) size += contents.sizes.emplace_back(os::status(path).stamp.size);
    const auto encoded = record::encode(contents);
    auto head = std::to_string(encoded.size());
    head.resize(length_digits, ' ');
    head += encoded;
    const auto content = [&](const os::Sink& packer) {
        packer(head);
        for (const auto& path : paths) os::read_pieces(path, packer);
    };
    cache::pack(message_key(), head.size() + size, content, sink);
}

void read_message(const cache::Source& source, const std::function<Words(const std::string&)>& destinations) {
    MessageReader reader(destinations);
    cache::unpack(message_key(), cache::largest_file, source, [&](std::string_view piece) { reader.read(piece); });
    reader.commit();
}

}  // namespace cudac::launch
