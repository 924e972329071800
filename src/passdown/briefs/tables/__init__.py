"""JSON results, shrunk by their structure to the fields and rows that the work turns on."""
