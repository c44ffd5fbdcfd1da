"""Result tables and IOHprofiler logs, in and out."""
