"""The queue timeline: a row for each queue and DMA engine, over the waves of each kernel."""
