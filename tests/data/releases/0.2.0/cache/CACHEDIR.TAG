Signature: 8a477f597d28d172789f06886806bc55
# cudac's cache, which backups can leave out.
