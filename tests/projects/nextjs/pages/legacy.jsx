export const getServerSideProps = ({ query }) => ({ props: { word: query.word } });

export default function Legacy({ word }) {
  return <h1>{word}</h1>;
}
