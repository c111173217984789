"""What every step needs: threads over spans, bounded memory, errors."""
