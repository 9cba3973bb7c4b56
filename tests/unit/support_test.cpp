#include "support/elf.hpp"
#include "support/record.hpp"
#include "support/shell.hpp"
#include "testing.hpp"

namespace cudac {

TEST_CASE("words are cut as a shell cuts them, with nothing expanded") {
    CHECK(shell::split(R"(a 'b c' "d \"e\" \x" f\ g $(h) '')") == Words{"a", "b c", "d \"e\" \\x", "f g", "$(h)", ""});
    CHECK(contains(error_of([] { shell::split("-D'x"); }), "never closed"));
}

TEST_CASE("any words survive quoting") {
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        Words words(random() % 4);
        for (auto& word : words)
            word = random_text(random, {"a", " ", "'", "\"", "\\", "\n", "$", "`", ",", "\xFF", "#"}, 6);
        REQUIRE(shell::split(shell::command_line(words)) == words);
    }
}

TEST_CASE("a record is read whole or not at all") {
    using Map = std::map<std::string, std::optional<std::int64_t>>;
    const Map value{{"a", -1}, {std::string("\0", 1), std::nullopt}, {"b", 300}};
    const auto bytes = record::encode(value);
    CHECK(record::decode<Map>(bytes) == value);
    CHECK_FALSE(record::decode<Map>(bytes + 'x'));
    for (std::size_t size = 0; size < bytes.size(); ++size) CHECK_FALSE(record::decode<Map>(bytes.substr(0, size)));
}

TEST_CASE("fields do not run together in a digest") {
    CHECK(os::digest_of("abc").hex() == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    CHECK(os::Hasher().add("ab").add("c").digest() != os::Hasher().add("a").add("bc").digest());
}

TEST_CASE("a file that cannot be mapped does not pass for an empty one") {
    CHECK(os::MappedFile("/no/such/file").bytes().empty());
    // Linux gives this file a size, and refuses to map it.
    const std::string unmappable = "/sys/devices/system/cpu/online";
    if (os::status(unmappable).stamp.size == 0) {
        WARN("skipped: this system has no such file");
        return;
    }
    CHECK_THROWS_AS(os::MappedFile(unmappable), Failure);
}

TEST_CASE("an ELF image that is cut short has no sections") {
    const os::MappedFile self("/proc/self/exe");
    CHECK(has(elf::needed_libraries(elf::sections(self.bytes())), "libc.so.6"));
    CHECK(elf::sections(self.bytes().substr(0, self.bytes().size() / 2)).empty());
}

}  // namespace cudac
