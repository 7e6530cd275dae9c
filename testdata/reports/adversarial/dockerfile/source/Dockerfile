FROM python:3.13-slim
RUN useradd app
WORKDIR /app
COPY . .
RUN pip install --no-cache-dir -r requirements.txt
USER app
CMD ["gunicorn", "app:app"]
