"""Every sentence that users read, in English and in Korean."""
